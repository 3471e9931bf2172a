dlc_tablegen(DlcPassesGenerated Passes.td
  dlc/Passes/Passes.h.inc "-gen-pass-decls")

dlc_add_library(DlcPasses
  Invariance.cpp
  Pipeline.cpp
  Import/InferShapes.cpp
  Import/Variables.cpp
  Simplify/Simplify.cpp
  Layout/FoldScales.cpp
  Layout/MergeSiblings.cpp
  Layout/PropagateLayout.cpp
  Pack/ExpandConvTranspose.cpp
  Pack/HoistFromLoops.cpp
  Pack/HoistWeights.cpp
  Pack/SelectAlgorithms.cpp
  Fuse/FormBands.cpp
  Fuse/Fuse.cpp
  Fuse/InsertCopies.cpp
  Plan/Bufferize.cpp
  Plan/PlanMemory.cpp
  Kernels/GenerateKernels.cpp
  LINK DlcCodegen DlcImport DlcPlan DlcTarget)
