ricci_test(cli ricci_runtime nlohmann_json::nlohmann_json)
add_dependencies(test_cli ricci)
