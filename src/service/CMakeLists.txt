earmark_room(service USES earmark_store earmark_iceberg earmark_files earmark_net HIDES PkgConfig::sodium)
