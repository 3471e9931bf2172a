//===- Custom.cpp - Operators that the application computes ---------------===//
//
// MXNet asks the operator's Python class for its shapes. Here they come from
// the option --custom, which the importer has turned into an attribute.
//
//===----------------------------------------------------------------------===//

#include "../../CustomOption.h"
#include "Common.h"
#include "dlc/NN/Signature.h"
#include "dlc/Support/ElementType.h"

using namespace dlc;
using namespace dlc::mxnet;

static Results convertCustom(Node &node, Builder &b) {
  CustomSignature signature(node.get<StringRef>(customSignatureAttr));
  auto opType = node.get<StringRef>("op_type");

  auto settings = b.getDictionaryAttr(node.takeRest());
  if (signature.inputs.size() > node.getNumInputs())
    refuse("--custom gives it {0} inputs, but it has {1}",
           signature.inputs.size(), node.getNumInputs());
  signature.inputs.resize(node.getNumInputs());

  SmallVector<Value> inputs;
  for (const CustomSignature::Tensor &input : signature.inputs)
    inputs.push_back(node.getInput(
        inputs.size(), input.shape
                           ? Expectation{.rank = std::ssize(*input.shape)}
                           : Expectation()));

  // A name is a setting of the node, or else is found from the shapes.
  llvm::StringMap<Extent> names;
  auto bind = [&](ArrayRef<Extent> shape) {
    return llvm::map_to_vector<4>(shape, [&](const Extent &extent) {
      return extent.substitute([&](StringRef name) {
        if (!names.contains(name))
          names[name] = settings.contains(name) ? node.get<int64_t>(name)
                                                : b.getSolver().addUnknown();
        return names[name];
      });
    });
  };
  for (auto [index, input, declared] :
       llvm::enumerate(inputs, signature.inputs))
    if (declared.shape)
      b.getSolver().equate(b.shape(input), bind(*declared.shape),
                           "input " + Twine(index));

  SmallVector<Type> types;
  for (const auto &[shape, dtype] : signature.outputs) {
    if (!shape && inputs.empty())
      refuse("--custom gives it the shape of its first input, but it has none");
    Type type = inputs.empty() ? b.getF32Type() : elementTypeOf(inputs.front());
    // The fill checks the shape against every limit.
    Value like = b.fill(0, shape ? bind(*shape) : b.shape(inputs.front()),
                        dtype ? getElementType(b.getContext(), *dtype) : type);
    for (const Extent &extent : b.shape(like))
      b.getSolver().requireAtLeast(extent, 0, "an extent of an output");
    types.push_back(like.getType());
  }
  auto op =
      nn::CustomOp::create(b, b.getLocation(), types, opType,
                           nn::getNodeName(b.getLocation()), settings, inputs);
  return Results(op.result_begin(), op.result_end());
}

static void getCustomPorts(Attributes &attributes, Ports &ports) {
  if (auto text = attributes.find<StringRef>(customSignatureAttr))
    for (size_t count = CustomSignature(*text).outputs.size();
         ports.outputs.size() < count;)
      ports.outputs.push_back("output" + std::to_string(ports.outputs.size()));
}

void mxnet::addCustom(OperatorTable &table) {
  table.startFamily("Computed by the application");
  table.add({"Custom", "_npi_Custom"}, RankRule::LikeResult, convertCustom)
      .ports(getCustomPorts);
}
