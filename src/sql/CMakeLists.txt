earmark_room(sql USES earmark_service)
