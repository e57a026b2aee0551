find_package(CURL REQUIRED)
earmark_room(net USES earmark_model HIDES CURL::libcurl OpenSSL::Crypto)
