# The folders of src/, in the only order in which includes may run.
set(RICCI_LAYERS support target runtime capi_runtime graph frontend passes schedule loops emit sim database compile tune api lazy parallel tasks ranks mpi grid timing explain fem shapes lagrange forms capi fortran aot radiation bench cli python)

# Compiler settings for Ricci's own code. They are private, so none reaches a user's build.
function(ricci_own_code target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                                           $<$<BOOL:${RICCI_WARNINGS_AS_ERRORS}>:-Werror>)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  # Without this, fmt 12.2 leaves fmt::format out of the quickly compiled fmt/core.h.
  target_compile_definitions(${target} PRIVATE $<$<VERSION_GREATER_EQUAL:${fmt_VERSION},12>:FMT_DEPRECATED_HEAVY_CORE>)
endfunction()

# ricci_layer(NAME [IN library] [SOURCES files...] [USES dependencies...]) makes the object library ricci_NAME,
# by default of every source in the current folder. It becomes part of `library`: libricci or libricci_runtime.
function(ricci_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" IN "SOURCES;USES")
  if(NOT layer_SOURCES)
    file(GLOB layer_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  add_library(ricci_${name} OBJECT ${layer_SOURCES})
  ricci_own_code(ricci_${name})
  target_include_directories(ricci_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(ricci_${name} PRIVATE ${layer_USES})
  if(layer_IN)
    target_link_libraries(${layer_IN} PRIVATE ricci_${name})
  endif()
endfunction()
