pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
find_package(yaml-cpp REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
# yaml-cpp 0.8 put its target in a namespace.
earmark_room(formats USES earmark_model HIDES PkgConfig::icu ${CSV_LIBRARY}
             $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
