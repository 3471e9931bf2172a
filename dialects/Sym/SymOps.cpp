//===- SymOps.cpp - Text and verifiers of the sym ops ---------------------===//

#include "dlc/Sym/SymDialect.h"

#include "dlc/dlc.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace dlc::sym;

//===----------------------------------------------------------------------===//
// GraphOp
//===----------------------------------------------------------------------===//

LogicalResult GraphOp::verifyRegions() {
  llvm::StringSet<> names;
  for (Operation &op : *getBody()) {
    if (!isa<VariableOp, NodeOp, OutputsOp>(op))
      return op.emitOpError("cannot be part of a graph");
    auto variable = dyn_cast<VariableOp>(op);
    if (variable && !names.insert(variable.getName()).second)
      return op.emitOpError("repeats the name ") << variable.getNameAttr();
  }
  return success();
}

//===----------------------------------------------------------------------===//
// VariableOp
//===----------------------------------------------------------------------===//

static ParseResult parseExtents(OpAsmParser &parser, ArrayAttr &shape) {
  Builder &builder = parser.getBuilder();
  SmallVector<Attribute> extents;
  auto parseExtent = [&]() -> ParseResult {
    StringRef name;
    int64_t number = 0;
    if (succeeded(parser.parseOptionalQuestion()))
      extents.push_back(builder.getUnitAttr());
    else if (succeeded(parser.parseOptionalKeyword(&name)))
      extents.push_back(builder.getStringAttr(name));
    else if (succeeded(parser.parseInteger(number)))
      extents.push_back(builder.getI64IntegerAttr(number));
    else
      return failure();
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseExtent))
    return failure();
  shape = builder.getArrayAttr(extents);
  return success();
}

static void printExtents(OpAsmPrinter &printer, Operation *, ArrayAttr shape) {
  printer << '[';
  llvm::interleaveComma(shape, printer, [&](Attribute extent) {
    if (auto number = dyn_cast<IntegerAttr>(extent))
      printer << number.getInt();
    else if (auto name = dyn_cast<StringAttr>(extent))
      printer << name.getValue();
    else
      printer << '?';
  });
  printer << ']';
}

static LogicalResult verifyExtent(VariableOp op, Attribute extent) {
  if (auto name = dyn_cast<StringAttr>(extent)) {
    if (!op.isInput())
      return op.emitOpError(
                 "is a weight, so it cannot have the run-time extent ")
             << name;
    if (name.empty() || !llvm::isUpper(name.getValue().front()))
      return op.emitOpError("needs a capital at the start of extent ") << name;
    return success();
  }
  auto number = dyn_cast<IntegerAttr>(extent);
  if (isa<UnitAttr>(extent) ||
      (number && number.getType().isSignlessInteger(64) &&
       number.getInt() >= 0))
    return success();
  return op.emitOpError("has the invalid extent ") << extent;
}

LogicalResult VariableOp::verify() {
  ArrayRef<Attribute> shape;
  if (getShape())
    shape = getShape()->getValue();
  ArrayRef<int64_t> recorded = getRecordedShape().value_or(ArrayRef<int64_t>());

  if (std::max(shape.size(), recorded.size()) > DLC_MAX_RANK)
    return emitOpError("has a rank past the limit of ") << DLC_MAX_RANK;
  for (Attribute extent : shape)
    if (failed(verifyExtent(*this, extent)))
      return failure();
  if (getRecordedShape() && (!isInput() || getShape()))
    return emitOpError(
        "may have a recorded shape only as an input that has no shape");
  if (llvm::any_of(recorded, [](int64_t extent) { return extent < 0; }))
    return emitOpError("has a negative recorded extent");
  if (getElementType() && !getElementType()->isIntOrFloat())
    return emitOpError("needs an integer or floating-point type");
  return success();
}

void VariableOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), getName());
}

//===----------------------------------------------------------------------===//
// NodeOp
//===----------------------------------------------------------------------===//

static ParseResult parseResultCount(OpAsmParser &parser,
                                    SmallVectorImpl<Type> &types) {
  int64_t count = 1;
  if (succeeded(parser.parseOptionalArrow()) && parser.parseInteger(count))
    return failure();
  if (count < 1 || count > maxNodeOutputs)
    return parser.emitError(parser.getNameLoc(), "needs from 1 to ")
           << maxNodeOutputs << " results";
  types.assign(count, dlc::sym::TensorType::get(parser.getContext()));
  return success();
}

static void printResultCount(OpAsmPrinter &printer, Operation *,
                             TypeRange types) {
  if (types.size() != 1)
    printer << " -> " << types.size();
}

/// MLIR's parser for an optional attribute would take the location for one.
static ParseResult parseSettings(OpAsmParser &parser,
                                 DictionaryAttr &settings) {
  NamedAttrList list;
  if (parser.parseOptionalAttrDict(list))
    return failure();
  if (!list.empty())
    settings = list.getDictionary(parser.getContext());
  return success();
}

static void printSettings(OpAsmPrinter &printer, Operation *,
                          DictionaryAttr settings) {
  if (settings)
    printer.printOptionalAttrDict(settings.getValue());
}

LogicalResult NodeOp::verify() {
  if (getOutputs().empty())
    return emitOpError("needs a result");
  for (Region &subgraph : getSubgraphs())
    if (subgraph.front().empty() || !isa<OutputsOp>(subgraph.front().back()) ||
        !llvm::all_of(subgraph.front().without_terminator(),
                      [](Operation &op) { return isa<NodeOp>(op); }))
      return emitOpError("needs subgraphs of nodes that end in sym.outputs");
  if (DictionaryAttr settings = getSettingsAttr())
    for (NamedAttribute setting : settings)
      if (!isa<StringAttr>(setting.getValue()))
        return emitOpError("needs a string for ") << setting.getName();
  return success();
}

void NodeOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  auto name = dyn_cast<NameLoc>(getLoc());
  if (name && !getOutputs().empty())
    setName(getResult(0), name.getName());
}

//===----------------------------------------------------------------------===//
// OutputsOp
//===----------------------------------------------------------------------===//

LogicalResult OutputsOp::verify() {
  if (getValues().empty())
    return emitOpError("needs a value");
  if (getNames().size() != getValues().size())
    return emitOpError("has ") << getValues().size() << " values but "
                               << getNames().size() << " names";
  llvm::DenseSet<Attribute> names;
  for (Attribute name : getNames())
    if (!names.insert(name).second)
      return emitOpError("repeats the name ") << name;
  return success();
}

#define GET_OP_CLASSES
#include "dlc/Sym/SymOps.cpp.inc"
