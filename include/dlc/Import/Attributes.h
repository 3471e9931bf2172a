//===- Attributes.h - Typed reading of a node's attributes ----------------===//

#ifndef DLC_IMPORT_ATTRIBUTES_H
#define DLC_IMPORT_ATTRIBUTES_H

#include "dlc/Import/ImportError.h"

#include "mlir/IR/BuiltinAttributes.h"

namespace dlc {

using Ints = llvm::SmallVector<int64_t>;
using Floats = llvm::SmallVector<double>;
/// A tuple that may hold None.
using OptionalInts = llvm::SmallVector<std::optional<int64_t>>;

/// Each parses a literal as Python prints it, or returns false. A tuple may
/// have round or square brackets, or none.
bool parseLiteral(llvm::StringRef text, bool &value);
bool parseLiteral(llvm::StringRef text, int64_t &value);
bool parseLiteral(llvm::StringRef text, double &value);
bool parseLiteral(llvm::StringRef text, llvm::StringRef &value);
bool parseLiteral(llvm::StringRef text, Ints &value);
bool parseLiteral(llvm::StringRef text, Floats &value);
bool parseLiteral(llvm::StringRef text, OptionalInts &value);

/// A node's attributes. It remembers which were asked for, so that one that
/// nobody understood is an error and not a wrong result. T is any type that
/// parseLiteral accepts. Every method throws ImportError.
class Attributes {
public:
  /// `strings` may be null.
  explicit Attributes(mlir::DictionaryAttr strings) : strings(strings) {}

  /// Nothing if the attribute is absent or "None".
  template <typename T>
  std::optional<T> find(llvm::StringRef name) {
    std::optional<llvm::StringRef> text = lookUp(name);
    if (!text)
      return std::nullopt;
    T value{};
    if (!parseLiteral(*text, value))
      reject(name, llvm::Twine("it must be ") + describe<T>());
    return value;
  }

  /// Whether it is "None", for where that differs from being absent.
  bool isNone(llvm::StringRef name) {
    return !lookUp(name) && strings && strings.contains(name);
  }

  /// An attribute that must be present.
  template <typename T>
  T get(llvm::StringRef name) {
    std::optional<T> value = find<T>(name);
    if (!value)
      refuseMissing(name);
    return *value;
  }

  template <typename T>
  T get(llvm::StringRef name, const T &fallback) {
    return find<T>(name).value_or(fallback);
  }

  /// An integer of at least 1, which must be present unless it has a fallback.
  int64_t getPositive(llvm::StringRef name,
                      std::optional<int64_t> fallback = std::nullopt);

  /// One of `choices`, which must be present unless it has a fallback.
  llvm::StringRef getChoice(llvm::StringRef name,
                            llvm::ArrayRef<llvm::StringRef> choices,
                            llvm::StringRef fallback = {});

  /// Those that nobody has asked for, which now count as read.
  llvm::SmallVector<mlir::NamedAttribute> takeRest() {
    llvm::SmallVector<mlir::NamedAttribute> rest;
    for (llvm::StringRef name : getUnread()) {
      rest.push_back(*strings.getNamed(name));
      askedFor.push_back(name);
    }
    return rest;
  }

  /// Accepts attributes that have no effect on the result.
  void ignore(llvm::ArrayRef<llvm::StringRef> names);

  /// Throws "attribute 'NAME' is 'VALUE', but `reason`".
  [[noreturn]] void reject(llvm::StringRef name,
                           const llvm::Twine &reason) const;

  /// Throws if an attribute was neither asked for nor ignored.
  void checkAllRead() const;

private:
  template <typename T>
  static const char *describe() {
    if (std::is_same_v<T, bool>)
      return "True or False";
    if (std::is_same_v<T, int64_t>)
      return "an integer of at most 2^40";
    if (std::is_same_v<T, double>)
      return "a number";
    if (std::is_same_v<T, Floats>)
      return "a tuple of numbers";
    return "a tuple of integers of at most 2^40";
  }

  std::optional<llvm::StringRef> lookUp(llvm::StringRef name);
  llvm::SmallVector<llvm::StringRef> getUnread() const;
  [[noreturn]] void refuseMissing(llvm::StringRef name) const;

  mlir::DictionaryAttr strings;
  llvm::SmallVector<llvm::StringRef, 16> askedFor;
};

} // namespace dlc

#endif // DLC_IMPORT_ATTRIBUTES_H
