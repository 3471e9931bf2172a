//===- Arithmetic.cpp - Elementwise arithmetic ----------------------------===//

#include "Common.h"

using namespace dlc;
using namespace dlc::mxnet;
using enum RankRule;
using Names = ArrayRef<StringRef>;

//===----------------------------------------------------------------------===//
// Two operands
//===----------------------------------------------------------------------===//

using Formula = std::function<Value(Builder &, Value, Value)>;

static Formula apply(Function function) {
  return [=](Builder &b, Value x, Value y) { return b.map(function, {x, y}); };
}

static Formula applySwapped(Function function) {
  return [=](Builder &b, Value x, Value y) { return b.map(function, {y, x}); };
}

static Formula applyToTruths(Function function) {
  return [=](Builder &b, Value x, Value y) {
    Value isFirstTrue = b.map(Function::Unequal, {x, 0});
    return b.map(function, {isFirstTrue, b.map(Function::Unequal, {y, 0})});
  };
}

/// MXNet computes these in floating point, whatever the operands' type.
static Formula applyToReals(Function function) {
  return [=](Builder &b, Value x, Value y) {
    if (elementTypeOf(x) != elementTypeOf(y))
      return b.map(function, {x, y}); // Which refuses them.
    Value first = widenToFloat(b, x);
    return b.cast(b.map(function, {first, widenToFloat(b, y)}),
                  elementTypeOf(x));
  };
}

/// A tensor and a scalar, which is the second operand unless `isReversed`.
static Operator::Converter withScalar(const Formula &formula, bool isReversed) {
  return [=](Node &node, Builder &b) {
    Value x = node.getInput();
    Type type = elementTypeOf(x);
    if (!node.get("is_int", true) && type.isInteger())
      x = b.cast(x, b.getF64Type());
    else if (type.isInteger(1))
      x = b.cast(x, b.getI64Type());
    Value scalar = b.fillLike(node.get("scalar", 1.0), x);
    return isReversed ? formula(b, scalar, x) : formula(b, x, scalar);
  };
}

/// Adds the forms of one function: for equal shapes, broadcasting, with a
/// scalar second and, if it does not commute, with a scalar first.
static void addBinary(OperatorTable &table, const Formula &formula,
                      Names elementwise, Names broadcasting, Names scalar,
                      Names reversedScalar = {}) {
  auto convertElementwise = [=](Node &node, Builder &b) {
    Value x = node.getInput(0), y = node.getInput(1);
    b.getSolver().equate(b.shape(y), b.shape(x), "the second operand");
    return formula(b, x, y);
  };
  auto convertBroadcasting = [=](Node &node, Builder &b) {
    Value lhs = node.getInput(0), rhs = node.getInput(1);
    auto [x, y] = broadcastTogether(b, lhs, rhs);
    return formula(b, x, y);
  };
  table.add(elementwise, SameShape, convertElementwise).inputs({"lhs", "rhs"});
  table.add(broadcasting, LikeResult, convertBroadcasting)
      .inputs({"lhs", "rhs"});
  table.add(scalar, SameShape, withScalar(formula, /*isReversed=*/false));
  if (!reversedScalar.empty())
    table.add(reversedScalar, SameShape,
              withScalar(formula, /*isReversed=*/true));
}

// The "_scatter" forms skip what a sparse tensor leaves out, and so are the
// same on dense ones.
static void addBinaryArithmetic(OperatorTable &table) {
  addBinary(table, apply(Function::Add),
            {"elemwise_add", "_add", "_plus", "_Plus", "_grad_add",
             "_sparse_elemwise_add"},
            {"broadcast_add", "broadcast_plus", "_sparse_broadcast_add",
             "_sparse_broadcast_plus"},
            {"_plus_scalar", "_PlusScalar", "_scatter_plus_scalar"});
  addBinary(
      table, apply(Function::Sub),
      {"elemwise_sub", "_sub", "_minus", "_Minus", "_sparse_elemwise_sub"},
      {"broadcast_sub", "broadcast_minus", "_sparse_broadcast_minus",
       "_sparse_broadcast_sub"},
      {"_minus_scalar", "_MinusScalar", "_scatter_minus_scalar"},
      {"_rminus_scalar", "_RMinusScalar"});
  addBinary(table, apply(Function::Mul),
            {"elemwise_mul", "_mul", "_Mul", "_sparse_elemwise_mul"},
            {"broadcast_mul", "_sparse_broadcast_mul"},
            {"_mul_scalar", "_MulScalar"});
  addBinary(table, apply(Function::Div),
            {"elemwise_div", "_div", "_Div", "_scatter_elemwise_div",
             "_sparse_elemwise_div"},
            {"broadcast_div", "_sparse_broadcast_div"},
            {"_div_scalar", "_DivScalar"}, {"_rdiv_scalar", "_RDivScalar"});
  addBinary(table, apply(Function::Mod), {"_mod", "_Mod"}, {"broadcast_mod"},
            {"_mod_scalar", "_ModScalar"}, {"_rmod_scalar", "_RModScalar"});
  addBinary(table, applyToReals(Function::Pow), {"_power", "_Power"},
            {"broadcast_power"}, {"_power_scalar", "_PowerScalar"},
            {"_rpower_scalar", "_RPowerScalar"});
  addBinary(table, apply(Function::Max), {"_maximum", "_Maximum"},
            {"broadcast_maximum", "_npi_maximum"},
            {"_maximum_scalar", "_MaximumScalar", "_npi_maximum_scalar"});
  addBinary(table, apply(Function::Min), {"_minimum", "_Minimum"},
            {"broadcast_minimum", "_npi_minimum"},
            {"_minimum_scalar", "_MinimumScalar", "_npi_minimum_scalar"});
  addBinary(table, applyToReals(Function::Hypot), {"_hypot", "_Hypot"},
            {"broadcast_hypot"},
            {"_hypot_scalar", "_HypotScalar", "_npi_hypot_scalar"});
}

static void addComparisons(OperatorTable &table) {
  addBinary(table, apply(Function::Equal), {"_equal", "_Equal"},
            {"broadcast_equal"}, {"_equal_scalar", "_EqualScalar"});
  addBinary(table, apply(Function::Unequal), {"_not_equal", "_Not_Equal"},
            {"broadcast_not_equal"}, {"_not_equal_scalar", "_NotEqualScalar"});
  addBinary(table, apply(Function::Less), {"_lesser", "_Lesser"},
            {"broadcast_lesser"}, {"_lesser_scalar", "_LesserScalar"});
  addBinary(table, apply(Function::LessEqual),
            {"_lesser_equal", "_Lesser_Equal"}, {"broadcast_lesser_equal"},
            {"_lesser_equal_scalar", "_LesserEqualScalar"});
  addBinary(table, applySwapped(Function::Less), {"_greater", "_Greater"},
            {"broadcast_greater"}, {"_greater_scalar", "_GreaterScalar"});
  addBinary(table, applySwapped(Function::LessEqual),
            {"_greater_equal", "_Greater_Equal"}, {"broadcast_greater_equal"},
            {"_greater_equal_scalar", "_GreaterEqualScalar"});
  addBinary(table, applyToTruths(Function::Min),
            {"_logical_and", "_Logical_And"}, {"broadcast_logical_and"},
            {"_logical_and_scalar", "_LogicalAndScalar"});
  addBinary(table, applyToTruths(Function::Max), {"_logical_or", "_Logical_Or"},
            {"broadcast_logical_or"},
            {"_logical_or_scalar", "_LogicalOrScalar"});
  addBinary(table, applyToTruths(Function::Unequal),
            {"_logical_xor", "_Logical_Xor"}, {"broadcast_logical_xor"},
            {"_logical_xor_scalar", "_LogicalXorScalar"});
}

//===----------------------------------------------------------------------===//
// Others
//===----------------------------------------------------------------------===//

static Value convertAddN(Node &node, Builder &b) {
  checkNumArgs(node);
  SmallVector<Value> terms = node.getInputs();
  Value sum = terms.front();
  for (Value term : llvm::drop_begin(terms))
    sum = b.add(sum, term);
  return sum;
}

static Value convertWhere(Node &node, Builder &b) {
  Value x = node.getInput(1), y = node.getInput(2, {.rank = rankOf(x)});
  Value condition = node.getInput(0);
  if (elementTypeOf(condition) != elementTypeOf(x))
    condition =
        b.cast(b.map(Function::Unequal, {condition, 0}), elementTypeOf(x));
  // A vector chooses whole rows.
  if (Shape shape = b.shape(x); rankOf(condition) == 1 && shape.size() > 1) {
    b.getSolver().equate(b.shape(condition), ArrayRef(shape.front()),
                         "the condition");
    condition = b.broadcastAlong(condition, 0, shape);
  }
  return b.map(Function::Select, {condition, x, y});
}

/// 1 if all elements are close to those of the second operand, and else 0.
static Value convertAllClose(Node &node, Builder &b) {
  Value x = widenToFloat(b, node.getInput(0)),
        y = widenToFloat(b, node.getInput(1));
  b.getSolver().equate(b.shape(y), b.shape(x), "the second operand");
  Value allowed =
      b.add(b.mul(b.map(Function::Abs, {y}), node.get("rtol", 1e-5)),
            node.get("atol", 1e-8));
  Value distance = b.map(Function::Abs, {b.sub(x, y)});
  Value isClose = b.map(Function::LessEqual, {distance, allowed});
  isClose = b.map(Function::Max, {isClose, b.map(Function::Equal, {x, y})});
  if (node.get("equal_nan", true)) {
    Value isFirstNaN = b.map(Function::Unequal, {x, x});
    isClose = b.map(Function::Select,
                    {isFirstNaN, b.map(Function::Unequal, {y, y}), isClose});
  }
  Value all = b.reduce(Combiner::Product, isClose, getAxesFrom(0, x));
  return b.cast(b.reshape(all, node.hasNumPyShapes() ? Shape() : Shape{1}),
                b.getIntegerType(8, /*isSigned=*/false));
}

void mxnet::addArithmetic(OperatorTable &table) {
  table.startFamily("Arithmetic");
  addBinaryArithmetic(table);
  table.add(
      {"add_n", "ElementWiseSum", "_sparse_ElementWiseSum", "_sparse_add_n"},
      SameShape, convertAddN);
  table.startFamily("Comparisons and logic");
  addComparisons(table);
  table.add({"where", "_sparse_where"}, LikeResult, convertWhere)
      .inputs({"condition", "x", "y"});
  table.add({"_contrib_allclose"}, Unrelated, convertAllClose)
      .inputs({"a", "b"});
}
