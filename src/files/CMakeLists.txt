find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
earmark_room(files USES earmark_runtime HIDES earmark_net OpenSSL::Crypto pugixml::pugixml ZLIB::ZLIB)
