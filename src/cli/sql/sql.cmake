pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)
target_link_libraries(earmark_cli PRIVATE PkgConfig::edit)
