//===- Functions.h - The functions of analysis, for terms -----------------===//

#ifndef DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_FUNCTIONS_H
#define DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_FUNCTIONS_H

#include "../Vision/Term.h"

namespace dlc::mxnet {

using vision::getFloat;
using vision::Term;

inline Term operator-(Term x) { return x.map(Function::Neg); }
inline Term abs(Term x) { return x.map(Function::Abs); }
inline Term sign(Term x) { return x.map(Function::Sign); }
inline Term floor(Term x) { return x.map(Function::Floor); }
inline Term sqrt(Term x) { return x.map(Function::Sqrt); }
inline Term exp(Term x) { return x.map(Function::Exp); }
inline Term expm1(Term x) { return x.map(Function::Expm1); }
inline Term log(Term x) { return x.map(Function::Log); }
inline Term lgamma(Term x) { return x.map(Function::LogGamma); }
inline Term cos(Term x) { return x.map(Function::Cos); }
inline Term sin(Term x) { return x.map(Function::Sin); }
inline Term pow(Term base, const Term::Operand &power) {
  return Term::apply(Function::Pow, {base, power});
}

inline Term toDouble(Builder &b, Value tensor) {
  return {b, b.cast(tensor, b.getF64Type())};
}

} // namespace dlc::mxnet

#endif // DLC_LIB_IMPORT_MXNET_OPERATORS_MATH_FUNCTIONS_H
