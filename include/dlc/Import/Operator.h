//===- Operator.h - A framework's operators -------------------------------===//
//
// An Operator holds all that dlc knows of one: its names, what its inputs are
// for, what its outputs are called, and the converter that builds it from nn
// ops. docs/adding-an-operator.md shows how to write one.
//
//===----------------------------------------------------------------------===//

#ifndef DLC_IMPORT_OPERATOR_H
#define DLC_IMPORT_OPERATOR_H

#include "dlc/Import/Attributes.h"

#include "mlir/IR/Value.h"
#include "llvm/ADT/StringMap.h"

#include <deque>
#include <functional>

namespace dlc {

class Node;
namespace nn {
class Builder;
} // namespace nn

/// Set on every node of a file in which 0 is an extent, and () a shape.
constexpr llvm::StringLiteral numPyShapesAttr = "numpy_shapes";
/// Set on every node of a file that MXNet 2 wrote.
constexpr llvm::StringLiteral mxnet2Attr = "mxnet_2";

/// What a converter returns: a value for each output.
struct Results : llvm::SmallVector<mlir::Value, 1> {
  using SmallVector::SmallVector;
  Results(mlir::Value only) : SmallVector({only}) {}
};

/// One input of an operator.
struct Slot {
  enum Kind : uint8_t {
    Data,
    Parameter, ///< A variable here is a weight.
    Statistic, ///< The same, but training measures it.
    Label      ///< Only training needs it.
  };
  llvm::StringRef name;
  Kind kind = Data;
};

/// The inputs and outputs of a node.
struct Ports {
  /// Inputs past these are more data.
  llvm::SmallVector<Slot> inputs = {{"data"}};
  llvm::SmallVector<std::string, 1> outputs = {"output"};

  Slot getInput(size_t index) const {
    return index < inputs.size() ? inputs[index] : Slot{"data"};
  }
};

/// What the rank of a node's result says of its data inputs. This is how a
/// convolution's need for rank 4 reaches an input several nodes before it.
enum class RankRule : uint8_t {
  Unrelated,
  LikeResult, ///< An input of unknown rank is taken to have the result's.
  SameRank,   ///< All data inputs and results have one rank.
  SameShape   ///< And each element is computed from those in its place.
};

class Operator {
public:
  using Converter = std::function<Results(Node &, nn::Builder &)>;
  using PortRule = void (*)(Attributes &, Ports &);

  Operator(llvm::ArrayRef<llvm::StringRef> names, RankRule rankRule,
           Converter convert)
      : names(names), rankRule(rankRule), convert(std::move(convert)) {}

  /// Names the data inputs, if they are not just "data".
  Operator &inputs(llvm::ArrayRef<llvm::StringRef> names);
  /// Each of these appends inputs of its kind.
  Operator &parameters(llvm::ArrayRef<llvm::StringRef> names);
  Operator &statistics(llvm::ArrayRef<llvm::StringRef> names);
  Operator &label();
  /// Names the output, if it is not "output".
  Operator &output(llvm::StringRef name);
  /// For inputs or outputs that depend on attributes.
  Operator &ports(PortRule rule);

  Ports getPorts(Attributes &attributes) const;
  /// The ports before any attribute has had its say.
  const Ports &getFixedPorts() const { return fixedPorts; }

  /// The usual name, then its aliases.
  const llvm::SmallVector<llvm::StringRef, 2> names;
  const RankRule rankRule;
  const Converter convert;
  llvm::StringRef family;

private:
  Operator &addSlots(llvm::ArrayRef<llvm::StringRef> names, Slot::Kind kind);

  Ports fixedPorts;
  PortRule portRule = nullptr;
};

class OperatorTable {
public:
  Operator &add(llvm::ArrayRef<llvm::StringRef> names, RankRule rankRule,
                Operator::Converter convert);

  /// Records why dlc has no converter for these. The reason reads on from "it".
  void addMissing(llvm::ArrayRef<llvm::StringRef> names,
                  llvm::StringRef reason);
  /// The operators that are added from now on belong to this part of the docs.
  void startFamily(llvm::StringRef title) { family = title; }

  /// Null if no operator has that name or alias.
  const Operator *find(llvm::StringRef name) const {
    return byName.lookup(name);
  }

  /// Every name and alias, sorted.
  llvm::SmallVector<llvm::StringRef> getNames() const;

  const std::deque<Operator> &getOperators() const { return operators; }
  /// The reasons, by name.
  const llvm::StringMap<llvm::StringRef> &getMissing() const { return missing; }

private:
  std::deque<Operator> operators;
  llvm::StringMap<llvm::StringRef> missing;
  llvm::StringRef family;
  llvm::StringMap<const Operator *> byName;
};

/// The operators of the framework that a sym.graph names, or null.
const OperatorTable *findOperatorTable(llvm::StringRef framework);

} // namespace dlc

#endif // DLC_IMPORT_OPERATOR_H
