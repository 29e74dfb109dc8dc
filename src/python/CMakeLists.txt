# The package is laid out in python/ricci of the build tree as it is in a wheel.
set(package ${PROJECT_BINARY_DIR}/python/ricci)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(ricci_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN ricci ${sources})
ricci_own_code(ricci_python)
target_link_libraries(ricci_python PRIVATE Ricci::ricci OpenMP::OpenMP_CXX)
set_target_properties(ricci_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib INSTALL_RPATH_USE_LINK_PATH ON)

file(GLOB files CONFIGURE_DEPENDS ricci/*.py ricci/*.pyi ricci/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS files ITEMS ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  # A wheel holds no links, so each library is there once, under the name by which it is loaded.
  foreach(library libricci libricci_runtime)
    set_target_properties(${library} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
    set_property(TARGET ${library} PROPERTY VERSION)
  endforeach()
  install(TARGETS libricci libricci_runtime LIBRARY DESTINATION ricci/lib COMPONENT wheel NAMELINK_SKIP)
  if(TARGET ricci_mpi)
    install(TARGETS ricci_mpi LIBRARY DESTINATION ricci/lib COMPONENT wheel)
  endif()
  set_target_properties(ricci PROPERTIES INSTALL_RPATH $ORIGIN/../lib INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ricci DESTINATION ricci/bin COMPONENT wheel)
  install(TARGETS ricci_python DESTINATION ricci COMPONENT wheel)
  # What `ricci build` writes needs these.
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include DESTINATION ricci COMPONENT wheel)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/fortran DESTINATION ricci COMPONENT wheel FILES_MATCHING PATTERN *.f90)
endif()
