//===- Term.h - Elementwise formulas in the usual notation ----------------===//

#ifndef DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_TERM_H
#define DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_TERM_H

#include "../Common.h"

namespace dlc::mxnet {

/// A tensor or a number, whose operators build nn.map. Each must have a tensor
/// among its operands, and all tensors must have one shape and type.
class Term {
public:
  Term(Builder &b, Value tensor) : builder(&b), operand(tensor) {}
  Term(double number) : operand(number) {}

  operator Value() const { return operand.tensor; }

  friend Term operator+(Term x, Term y) { return map(Function::Add, {x, y}); }
  friend Term operator-(Term x, Term y) { return map(Function::Sub, {x, y}); }
  friend Term operator*(Term x, Term y) { return map(Function::Mul, {x, y}); }
  friend Term operator/(Term x, Term y) { return map(Function::Div, {x, y}); }
  friend Term operator-(Term x) { return map(Function::Neg, {x}); }

  /// Comparisons give 0 or 1, so a product of them means "and".
  friend Term operator<(Term x, Term y) { return map(Function::Less, {x, y}); }
  friend Term operator<=(Term x, Term y) {
    return map(Function::LessEqual, {x, y});
  }
  friend Term equal(Term x, Term y) { return map(Function::Equal, {x, y}); }
  /// `x` where the condition is not 0, and `y` elsewhere.
  friend Term where(Term condition, Term x, Term y) {
    return map(Function::Select, {condition, x, y});
  }

  friend Term max(Term x, Term y) { return map(Function::Max, {x, y}); }
  friend Term min(Term x, Term y) { return map(Function::Min, {x, y}); }
  friend Term pow(Term x, Term y) { return map(Function::Pow, {x, y}); }
  friend Term abs(Term x) { return map(Function::Abs, {x}); }
  friend Term sign(Term x) { return map(Function::Sign, {x}); }
  friend Term floor(Term x) { return map(Function::Floor, {x}); }
  friend Term sqrt(Term x) { return map(Function::Sqrt, {x}); }
  friend Term exp(Term x) { return map(Function::Exp, {x}); }
  friend Term expm1(Term x) { return map(Function::Expm1, {x}); }
  friend Term log(Term x) { return map(Function::Log, {x}); }
  friend Term lgamma(Term x) { return map(Function::LogGamma, {x}); }
  friend Term cos(Term x) { return map(Function::Cos, {x}); }

private:
  static Term map(Function function, std::initializer_list<Term> terms) {
    Builder *b = nullptr;
    SmallVector<Builder::Operand, 3> operands;
    for (const Term &term : terms) {
      b = b ? b : term.builder;
      operands.push_back(term.operand);
    }
    assert(b && "one operand must be a tensor");
    return {*b, b->map(function, operands)};
  }

  Builder *builder = nullptr;
  Builder::Operand operand;
};

} // namespace dlc::mxnet

#endif // DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_TERM_H
