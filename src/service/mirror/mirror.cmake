target_link_libraries(earmark_service PRIVATE Boost::url)
