find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)
earmark_room(store USES earmark_runtime HIDES SQLite::SQLite3 PkgConfig::libpq ZLIB::ZLIB)
