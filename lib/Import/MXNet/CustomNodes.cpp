//===- CustomNodes.cpp - The shapes of Custom nodes -----------------------===//

#include "CustomNodes.h"
#include "../CustomOption.h"
#include "Operators.h"
#include "Selection.h"
#include "llvm/Support/GlobPattern.h"

using namespace dlc;
using namespace dlc::mxnet;

/// Nothing for a node that is not Custom.
static std::optional<StringRef> getOpType(const SymbolNode &node) {
  if (node.getOperator() != getOperators().find("Custom"))
    return std::nullopt;
  auto opType = node.attributes.getAs<mlir::StringAttr>("op_type");
  if (!opType)
    refuseNode(node.name, "Custom: attribute 'op_type' is missing");
  return opType.getValue();
}

void mxnet::declareCustomNodes(MLIRContext &context, Symbol &symbol,
                               ArrayRef<std::string> options) {
  for (StringRef option : options) {
    auto [text, signature] = splitCustomOption(option);
    llvm::GlobPattern pattern = llvm::cantFail(llvm::GlobPattern::create(text));
    bool isUsed = false;
    symbol.forEachGraph([&](Symbol &graph) {
      for (SymbolNode &node : graph.nodes) {
        std::optional<StringRef> opType = getOpType(node);
        if (!opType || node.attributes.contains(customSignatureAttr) ||
            !(pattern.match(*opType) || pattern.match(node.name)))
          continue;
        mlir::NamedAttrList attributes(node.attributes);
        attributes.set(customSignatureAttr,
                       mlir::StringAttr::get(&context, signature));
        node.attributes = attributes.getDictionary(&context);
        isUsed = true;
      }
    });
    if (!isUsed)
      refuse("--custom {0}: no Custom node has that name or op_type, or "
             "earlier options have taken them all",
             text);
  }
}

void mxnet::checkCustomNodesAreDeclared(const Symbol &symbol,
                                        ArrayRef<uint32_t> nodes) {
  llvm::SetVector<StringRef> opTypes;
  forEachNeededNode(symbol, nodes, [&](const SymbolNode &node) {
    if (std::optional<StringRef> opType = getOpType(node);
        opType && !node.attributes.contains(customSignatureAttr))
      opTypes.insert(*opType);
  });
  if (!opTypes.empty())
    refuse(
        "the application must compute the Custom operators {0}, and the file "
        "does not say what shapes they give; for each, add an option like\n"
        "  --custom '{1}=(*)'               the shape of its first input\n"
        "  --custom '{1}=(N, C) -> (N, 4)'  any other shapes",
        listNames(opTypes.getArrayRef()), opTypes.front());
}
