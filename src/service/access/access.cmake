pkg_check_modules(cjose REQUIRED IMPORTED_TARGET cjose)
target_link_libraries(earmark_service PRIVATE PkgConfig::cjose)
