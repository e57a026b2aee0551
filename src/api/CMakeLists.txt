earmark_room(api USES earmark_http earmark_sql earmark_service earmark_formats)

# A folder that needs a library or a generated file says so in its own .cmake file.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS *.cmake)
foreach(part ${parts})
  include(${part})
endforeach()
