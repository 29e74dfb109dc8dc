ricci_layer(explain ricci_timing ricci_tune ricci_compile ricci_frontend ricci_graph ricci_runtime ricci_support)
target_link_libraries(ricci_explain PUBLIC ricci_api)
add_library(Ricci::ricci ALIAS ricci_explain)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css)
file(READ page.css style_sheet)
configure_file(style_sheet.cpp.in style_sheet.cpp @ONLY)
target_sources(ricci_explain PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/style_sheet.cpp)
