# The folders of src/, in the only order in which includes may run.
set(RICCI_LAYERS support target runtime graph frontend passes schedule loops emit sim database compile tune api timing explain fem bench cli)

# Compiler settings for Ricci's own code. They are private, so none reaches a user's build.
function(ricci_own_code target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                                           $<$<BOOL:${RICCI_WARNINGS_AS_ERRORS}>:-Werror>)
  target_link_libraries(${target} PRIVATE fmt::fmt)
  # Without this, fmt 12.2 leaves fmt::format out of the quickly compiled fmt/core.h.
  target_compile_definitions(${target} PRIVATE $<$<VERSION_GREATER_EQUAL:${fmt_VERSION},12>:FMT_DEPRECATED_HEAVY_CORE>)
endfunction()

# ricci_layer(NAME dependencies...) makes the library ricci_NAME of every source in the current folder.
function(ricci_layer name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(ricci_${name} STATIC ${sources})
  ricci_own_code(ricci_${name})
  target_include_directories(ricci_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(ricci_${name} PUBLIC cxx_std_20)
  target_link_libraries(ricci_${name} PRIVATE ${ARGN})
endfunction()
