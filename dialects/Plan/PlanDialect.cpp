//===- PlanDialect.cpp - The plan dialect ---------------------------------===//

#include "dlc/Plan/PlanDialect.h"

#include "dlc/NN/Region.h"
#include "dlc/Runtime/Program.h"
#include "dlc/Support/ElementType.h"
#include "dlc/Support/ExtentSyntax.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include <set>

using namespace dlc;
using namespace dlc::plan;

#include "dlc/Plan/PlanDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dlc/Plan/PlanTypes.cpp.inc"
#define GET_OP_CLASSES
#include "dlc/Plan/PlanOps.cpp.inc"

void PlanDialect::initialize() {
  addTypes<BufferType>();
  addOperations<
#define GET_OP_LIST
#include "dlc/Plan/PlanOps.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// BufferType
//===----------------------------------------------------------------------===//

BufferType BufferType::getDense(nn::TensorType tensor) {
  return get(tensor.getContext(), tensor.getExtents(), tensor.getElementType(),
             getDenseStrides(tensor.getShape()));
}

nn::TensorType BufferType::getTensorType() const {
  return nn::TensorType::get(getShape(), getElementType());
}

Extent BufferType::getBytes() const {
  return product(getShape()) * getByteWidth(getElementType());
}

// NOLINTBEGIN(performance-unnecessary-value-param): TableGen's signature.
LogicalResult
BufferType::verify(function_ref<mlir::InFlightDiagnostic()> emitError,
                   Shape shape, Type elementType, Shape strides) {
  if (shape.size() != strides.size())
    return emitError() << "a buffer needs one stride for each axis";
  return nn::TensorType::verify(emitError, shape, elementType);
}
// NOLINTEND(performance-unnecessary-value-param)

void BufferType::print(mlir::AsmPrinter &printer) const {
  printer << '<';
  printShape(printer, getShape());
  printer << ", " << getElementType();
  if (getStrides() != getDenseStrides(getShape())) {
    printer << ", strides ";
    printShape(printer, getStrides());
  }
  printer << '>';
}

Type BufferType::parse(mlir::AsmParser &parser) {
  llvm::SMLoc location = parser.getCurrentLocation();
  Shape shape, strides;
  Type elementType;
  if (parser.parseLess() || parseShape(parser, shape) || parser.parseComma() ||
      parser.parseType(elementType))
    return {};
  if (failed(parser.parseOptionalComma()))
    strides = getDenseStrides(shape);
  else if (parser.parseKeyword("strides") || parseShape(parser, strides))
    return {};
  if (parser.parseGreater())
    return {};
  return parser.getChecked<BufferType>(location, parser.getContext(), shape,
                                       elementType, strides);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

LogicalResult KernelOp::verifyRegions() {
  mlir::FunctionType signature = getSignature();
  if (!llvm::all_of(signature.getInputs(), llvm::IsaPred<BufferType>) ||
      !llvm::all_of(signature.getResults(), llvm::IsaPred<BufferType>))
    return emitOpError("must take and give buffers");
  auto toTensors = [](ArrayRef<Type> buffers) {
    return llvm::map_to_vector(buffers, [](Type buffer) -> Type {
      return cast<BufferType>(buffer).getTensorType();
    });
  };
  return nn::verifyKernelBody(*this, *getBody(),
                              toTensors(signature.getInputs()),
                              toTensors(signature.getResults()));
}

LogicalResult AllocOp::verify() {
  if (getType() != BufferType::getDense(getType().getTensorType()))
    return emitOpError("must be dense");
  if (getOffset().value_or(0) % DLC_BUFFER_ALIGNMENT != 0)
    return emitOpError("must start at a multiple of ") << DLC_BUFFER_ALIGNMENT;
  for (Value below : getAbove())
    if (!below.getDefiningOp<AllocOp>())
      return emitOpError("can only lie above other buffers of the arena");
  return success();
}

LogicalResult ViewOp::verify() {
  BufferType source = getSource().getType();
  if (getType().getElementType() != source.getElementType() ||
      getType().getStrides() != source.getStrides())
    return emitOpError("must keep its source's element type and strides");
  return success();
}

LogicalResult LaunchOp::verifySymbolUses(mlir::SymbolTableCollection &symbols) {
  Operation *callee = symbols.lookupNearestSymbolFrom(*this, getKernelAttr());
  if (!callee)
    return emitOpError("names no kernel");
  // A kernel that has been generated is a function of untyped pointers.
  auto kernel = dyn_cast<KernelOp>(callee);
  if (kernel &&
      kernel.getSignature() != mlir::FunctionType::get(getContext(),
                                                       getInputs().getTypes(),
                                                       getOutputs().getTypes()))
    return emitOpError("passes buffers that its kernel does not take");
  return success();
}

static LogicalResult verifyDense(Operation *op) {
  for (Value buffer : op->getOperands())
    if (BufferType type = bufferTypeOf(buffer);
        type != BufferType::getDense(type.getTensorType()))
      return op->emitOpError("needs dense buffers");
  return success();
}

LogicalResult CustomOp::verify() {
  for (mlir::NamedAttribute setting : getSettings())
    if (!isa<mlir::StringAttr>(setting.getValue()))
      return emitOpError("needs a string for ") << setting.getName();
  return verifyDense(*this);
}

LogicalResult LoopOp::verifyRegions() {
  auto next = dyn_cast<ContinueOp>(getBody()->getTerminator());
  if (!next || next.getValues().size() != getNumOperands())
    return emitOpError("must continue with a buffer for each of its own");
  if (getStates().empty() || bufferTypeOf(getStates().front()).getBytes() != 1)
    return emitOpError("needs one byte as its first state");
  for (auto [index, from, to] :
       llvm::enumerate(next.getValues(), getOperands())) {
    Extent copies = index < getStates().size() ? 1 : getCount();
    if (bufferTypeOf(from).getBytes() * copies != bufferTypeOf(to).getBytes())
      return emitOpError("continues with a buffer of the wrong size");
  }
  return failure(failed(verifyDense(*this)) || failed(verifyDense(next)));
}

std::pair<Value, Extent> plan::getRoot(Value buffer) {
  Extent offset;
  while (auto view = buffer.getDefiningOp<ViewOp>()) {
    offset += view.getOffset();
    buffer = view.getSource();
  }
  return {buffer, offset};
}

Extent plan::getAllocatedBytes(AllocOp alloc) {
  return ceilDiv(alloc.getType().getBytes(), DLC_BUFFER_ALIGNMENT) *
         DLC_BUFFER_ALIGNMENT;
}

std::vector<std::string> plan::getRuntimeExtents(ModuleOp module) {
  std::set<std::string> names;
  for (auto entry : module.getOps<mlir::func::FuncOp>())
    for (Type type : entry.getArgumentTypes())
      if (auto buffer = dyn_cast<BufferType>(type))
        for (const Extent &extent : buffer.getShape())
          extent.forEachSymbol([&](StringRef name) { names.emplace(name); });
  return {names.begin(), names.end()};
}
