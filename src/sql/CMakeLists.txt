find_package(SQLite3 REQUIRED)
find_package(pegtl 3 REQUIRED CONFIG)
earmark_room(sql USES earmark_service HIDES SQLite::SQLite3 taocpp::pegtl)
set_source_files_properties(syntax/grammar.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
