//===- Routine.cpp - Calls of irregular algorithms ------------------------===//

#include "dlc/NN/Routine.h"
#include "ShapeRules.h"
#include "dlc/dlc.h"
#include "mlir/AsmParser/AsmParser.h"

#include <map>

using namespace dlc;
using namespace dlc::nn;

#define DLC_ROUTINE_FILE(file)                                                 \
  extern "C" const DlcRoutine dlc##file##Routines[];
#include "dlc/Runtime/Routines.def"

static const DlcRoutine &findRoutine(StringRef name) {
  for (const DlcRoutine *table : {
#define DLC_ROUTINE_FILE(file) dlc##file##Routines,
#include "dlc/Runtime/Routines.def"
       })
    for (const DlcRoutine *routine = table; routine->name; ++routine)
      if (name == routine->name)
        return *routine;
  throw ShapeError("there is no routine '" + name + "'");
}

static Shape parseExtents(MLIRContext *context, StringRef list) {
  std::string text = ("#nn.extents<[" + list + "]>").str();
  return cast<ExtentsAttr>(mlir::parseAttribute(text, context)).getValue();
}

/// The shapes in a signature, of which the last is the result's.
static SmallVector<Shape> parseSignature(MLIRContext *context, StringRef text) {
  SmallVector<Shape> shapes;
  while (text.contains('[')) {
    auto [list, rest] = text.split('[').second.split(']');
    shapes.push_back(parseExtents(context, list));
    text = rest;
  }
  return shapes;
}

RoutineCall::RoutineCall(RoutineOp op, ShapeSolver &solver)
    : routine(&findRoutine(op.getRoutine())) {
  SmallVector<Shape> formal =
      parseSignature(op.getContext(), routine->signature);
  std::map<StringRef, std::optional<Extent>> letters;
  for (const Shape &shape : formal)
    for (const Extent &extent : shape)
      extent.forEachSymbol([&](StringRef letter) { letters[letter]; });
  require(op.getInputs().size() + 1 == formal.size() &&
              std::ssize(op.getNumbers()) == routine->numNumbers,
          "the routine takes " + Twine(formal.size() - 1) + " inputs and " +
              Twine(routine->numNumbers) + " numbers");

  for (auto [index, input, core] :
       llvm::enumerate(op.getInputs(), ArrayRef(formal).drop_back())) {
    require(elementTypeOf(input).isF64(), "a routine's inputs must be f64");
    ArrayRef<Extent> shape = shapeOf(input);
    if (shape.size() < core.size())
      requireRank(input, std::ssize(core), "input " + Twine(index));
    for (auto [letter, extent] : llvm::zip(core, shape.take_back(core.size())))
      if (!letter.getSymbol().empty() && !letters[letter.getSymbol()])
        letters[letter.getSymbol()] = extent;
    if (shape.size() - core.size() > batch.size())
      batch.assign(shape.drop_back(core.size()));
  }

  Shape given = op.getSizes();
  auto isOpen = [](const auto &letter) { return !letter.second; };
  require(llvm::count_if(letters, isOpen) == std::ssize(given),
          "the routine takes another number of sizes");
  const Extent *next = given.begin();
  for (auto &[letter, value] : letters) {
    value = value ? *value : *next++;
    solver.requireAtLeast(*value, 0, "the size '" + letter + "'");
    sizes.push_back(*value);
  }
  auto bind = [&](ArrayRef<Extent> shape) {
    return llvm::map_to_vector<4>(shape, [&](const Extent &extent) {
      return extent.substitute(
          [&](StringRef name) { return letters.at(name); });
    });
  };

  for (auto [index, input, core] :
       llvm::enumerate(op.getInputs(), ArrayRef(formal).drop_back())) {
    bool isShared = rankOf(input) == std::ssize(core);
    solver.equate(shapeOf(input),
                  join({isShared ? Shape() : batch, bind(core)}),
                  "input " + Twine(index));
    strides.push_back(isShared ? 0 : product(bind(core)));
  }
  resultShape = bind(formal.back());
  require(batch.size() + resultShape.size() <= DLC_MAX_RANK,
          "the result's rank is past the limit of 16");
  scratchElements =
      bind(parseExtents(op.getContext(), routine->scratch)).front();
}

TensorType RoutineOp::inferType(ShapeSolver &solver) {
  RoutineCall call(*this, solver);
  return TensorType::get(join({call.batch, call.resultShape}),
                         mlir::Float64Type::get(getContext()));
}

void RoutineOp::evaluate(const Evaluation &evaluation) {
  if (evaluation.result.values.empty())
    return;
  ShapeSolver verifier;
  RoutineCall call(*this, verifier);
  const ExtentValues &extents = evaluation.extents;
  Axes sizes = extents.evaluate(call.sizes),
       strides = extents.evaluate(call.strides);
  std::vector<double> scratch(extents.evaluate(call.scratchElements));
  int64_t length = extents.evaluate(product(call.resultShape));
  for (int64_t member : llvm::seq(extents.evaluate(product(call.batch)))) {
    SmallVector<const double *> inputs;
    for (auto [operand, stride] : llvm::zip_equal(evaluation.operands, strides))
      inputs.push_back(operand->values.data() + member * stride);
    call.routine->function(inputs.data(),
                           &evaluation.result.values[member * length],
                           sizes.data(), getNumbers().data(), scratch.data());
  }
}
