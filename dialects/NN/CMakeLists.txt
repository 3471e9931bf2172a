dlc_tablegen(DlcNNGenerated NN.td
  dlc/NN/NNDialect.h.inc "-gen-dialect-decls -dialect=nn"
  dlc/NN/NNDialect.cpp.inc "-gen-dialect-defs -dialect=nn"
  dlc/NN/NNEnums.h.inc "-gen-enum-decls"
  dlc/NN/NNEnums.cpp.inc "-gen-enum-defs"
  dlc/NN/NNTypes.h.inc "-gen-typedef-decls -typedefs-dialect=nn"
  dlc/NN/NNTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=nn"
  dlc/NN/NNAttributes.h.inc "-gen-attrdef-decls -attrdefs-dialect=nn"
  dlc/NN/NNAttributes.cpp.inc "-gen-attrdef-defs -attrdefs-dialect=nn"
  dlc/NN/NNOps.h.inc "-gen-op-decls"
  dlc/NN/NNOps.cpp.inc "-gen-op-defs")
dlc_tablegen(DlcNNInterfacesGenerated NNBase.td
  dlc/NN/NNInterfaces.h.inc "-gen-op-interface-decls"
  dlc/NN/NNInterfaces.cpp.inc "-gen-op-interface-defs")

dlc_add_library(DlcNN
  Builder.cpp
  Contraction.cpp
  Control.cpp
  Elementwise.cpp
  Evaluation.cpp
  Movement.cpp
  NNDialect.cpp
  Recurrence.cpp
  Reduction.cpp
  Routine.cpp
  ShapeRules.cpp
  ShapeSolver.cpp
  Source.cpp
  Structure.cpp
  Winograd.cpp
  LINK DlcRoutines DlcSupport)
