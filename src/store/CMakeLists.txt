find_package(SQLite3 REQUIRED)
earmark_room(store USES earmark_runtime HIDES SQLite::SQLite3)
