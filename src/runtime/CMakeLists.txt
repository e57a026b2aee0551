earmark_room(runtime USES earmark_model HIDES PkgConfig::sodium)
target_compile_definitions(earmark_runtime PRIVATE EARMARK_VERSION="${PROJECT_VERSION}")
