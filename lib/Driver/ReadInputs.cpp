//===- ReadInputs.cpp - A file's arrays as a module's inputs --------------===//

#include "dlc/Driver/ReadInputs.h"

#include "dlc/Formats/ArrayFile.h"
#include "dlc/NN/Signature.h"

using namespace dlc;

FailureOr<NamedArrays> dlc::readInputs(Session &session, ModuleOp module,
                                       const std::string &path) {
  auto forward = module.lookupSymbol<mlir::func::FuncOp>(nn::forwardName);
  if (!forward)
    return session.fail("the module has no function @forward");
  NamedArrays inputs;
  try {
    for (Array &array : readArrays(path)) {
      if (array.name.empty() && forward.getNumArguments() == 1)
        array.name = nn::getInputName(forward, 0);
      inputs[array.name] = array;
    }
  } catch (const FormatError &error) {
    return session.fail(error.what());
  }

  for (unsigned index = 0; index < forward.getNumArguments(); ++index) {
    auto input = inputs.find(nn::getInputName(forward, index));
    if (input == inputs.end() || !forward.getArgAttr(index, nn::flattenedAttr))
      continue;
    if (std::vector<int64_t> &shape = input->second.shape; !shape.empty())
      shape = {shape.front(),
               llvm::product_of(ArrayRef(shape).drop_front(), int64_t(1))};
  }
  return inputs;
}
