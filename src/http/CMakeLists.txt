earmark_room(http USES earmark_runtime HIDES OpenSSL::SSL Boost::url)
