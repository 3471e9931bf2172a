//===- Term.cpp - Formulas over tensors -----------------------------------===//

#include "Term.h"

#include "Positions.h"

using namespace dlc;
using namespace dlc::mxnet;

Term Term::reshape(ArrayRef<Extent> shape) const {
  return {*b, b->reshape(value, shape)};
}

Term Term::broadcast(ArrayRef<Extent> shape) const {
  return {*b, b->broadcast(value, b->getSolver().resolve(shape))};
}

Term Term::transpose(ArrayRef<int64_t> permutation) const {
  return {*b, b->transpose(value, permutation)};
}

Term Term::slice(int64_t axis, const Extent &start, const Extent &size) const {
  return {*b, b->sliceAxis(value, resolve(axis), start, size)};
}

Term Term::append(int64_t count) const {
  return reshape(join({shape(), Shape(count, 1)}));
}

Term Term::reduce(Combiner combiner, int64_t axis) const {
  return {*b, b->reduce(combiner, value, {resolve(axis)})};
}

Term Term::argmax(int64_t axis) const {
  return {*b, findExtreme(*b, Combiner::Max, value, resolve(axis), type())};
}

Term Term::range(const Extent &size) const {
  return {*b, b->iota(0, {size}, type())};
}

Term Term::vector(ArrayRef<double> values) const {
  return {*b, b->constant(values, {std::ssize(values)}, type())};
}

/// The shape that both broadcast to.
static Shape unite(Builder &b, Shape lhs, Shape rhs) {
  if (lhs.size() < rhs.size())
    std::swap(lhs, rhs);
  for (auto [common, other] : llvm::zip(llvm::reverse(lhs), llvm::reverse(rhs)))
    if (other != 1)
      common = common == 1 ? other
                           : b.getSolver().equate(other, common, "an extent");
  return lhs;
}

Term Term::apply(Function function, ArrayRef<Operand> operands) {
  Builder *b = nullptr;
  Shape shape;
  Type type;
  for (const Operand &operand : operands) {
    if (const auto *term = std::get_if<Term>(&operand.content)) {
      b = term->b;
      shape = unite(*b, shape, term->shape());
      // A condition has no say in the type of what it selects.
      bool isCondition =
          function == Function::Select && &operand == operands.begin();
      if (!isCondition && (!type || term->type().isF64()))
        type = term->type();
    }
  }
  assert(b && "one operand must be a term");
  type = type ? type : std::get<Term>(operands.front().content).type();

  SmallVector<Builder::Operand> inputs;
  for (const Operand &operand : operands) {
    if (const auto *term = std::get_if<Term>(&operand.content))
      inputs.push_back(term->to(type).broadcast(shape).value);
    else if (const auto *extent = std::get_if<Extent>(&operand.content))
      inputs.push_back(fillWithExtent(*b, *extent, b->fill(0, shape, type)));
    else
      inputs.push_back(std::get<double>(operand.content));
  }
  return {*b, b->map(function, inputs)};
}

Term Term::combine(Function function, const Operand &lhs, const Operand &rhs) {
  return apply(function, {lhs, rhs});
}

Term mxnet::equal(const Term::Operand &lhs, const Term::Operand &rhs) {
  return Term::apply(Function::Equal, {lhs, rhs});
}

Term mxnet::minimum(const Term::Operand &lhs, const Term::Operand &rhs) {
  return Term::apply(Function::Min, {lhs, rhs});
}

Term mxnet::maximum(const Term::Operand &lhs, const Term::Operand &rhs) {
  return Term::apply(Function::Max, {lhs, rhs});
}

Term mxnet::clamp(Term x, const Term::Operand &low, const Term::Operand &high) {
  return maximum(minimum(x, high), low);
}

Term mxnet::where(Term condition, const Term::Operand &yes,
                  const Term::Operand &no) {
  return Term::apply(Function::Select, {condition, yes, no});
}

Term mxnet::isInside(Term x, const Extent &size) {
  return (0 <= x) * (x < size);
}

Term mxnet::joinColumns(ArrayRef<Term> columns) {
  Builder &b = columns.front().builder();
  Shape rows;
  for (const Term &column : columns) {
    Shape shape = column.shape();
    shape.pop_back();
    rows = unite(b, rows, shape);
  }
  auto parts = llvm::map_to_vector(columns, [&](const Term &column) -> Value {
    return column.to(columns.front().type())
        .broadcast(join({rows, column.size(-1)}));
  });
  return {b, b.concat(parts, std::ssize(rows))};
}

Term mxnet::widen(Builder &b, Value input) {
  if (!isa<mlir::FloatType>(elementTypeOf(input)))
    refuse("its inputs must be of a floating-point type; add a Cast");
  return {b, widenToFloat(b, input)};
}

double mxnet::getFloat(Node &node, StringRef name,
                       std::optional<double> fallback) {
  return static_cast<float>(fallback ? node.get(name, *fallback)
                                     : node.get<double>(name));
}

Floats mxnet::getFloats(Node &node, StringRef name, const Floats &fallback,
                        std::optional<size_t> count) {
  Floats values =
      fallback.empty() ? node.get<Floats>(name) : node.get(name, fallback);
  if (count && values.size() != *count)
    node.reject(name, "it must have " + Twine(*count) + " numbers");
  if (values.empty())
    node.reject(name, "it must not be empty");
  for (double &value : values)
    value = static_cast<float>(value);
  return values;
}
