earmark_room(cli USES earmark_api earmark_client)
