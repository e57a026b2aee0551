earmark_room(iceberg USES earmark_model)
