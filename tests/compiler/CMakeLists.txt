ricci_test(compiler Ricci::ricci)
find_library(OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)
set_source_files_properties(opencl_test.cpp PROPERTIES COMPILE_DEFINITIONS RICCI_OCLGRIND="${OCLGRIND_DRIVER}")
