# Files of arrays, and archives. dlc-run links this, so it must not depend on
# LLVM.

find_package(ZLIB REQUIRED)

add_library(DlcFormats STATIC
  Archive.cpp
  Array.cpp
  ArrayFile.cpp
  Expansion.cpp
  File.cpp
  MappedFile.cpp
  Npy.cpp
  Npz.cpp
  Params.cpp
  Sparse.cpp
  StoredType.cpp
  Tar.cpp
  Zip.cpp)
target_link_libraries(DlcFormats PRIVATE ZLIB::ZLIB)
set_target_properties(DlcFormats PROPERTIES POSITION_INDEPENDENT_CODE ON)
