earmark_room(formats USES earmark_model)
