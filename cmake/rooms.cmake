set(EARMARK_WARNINGS -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these falsely inside the standard library when it optimises.
  list(APPEND EARMARK_WARNINGS -Wno-restrict -Wno-maybe-uninitialized -Wno-stringop-overread -Wno-array-bounds)
  # A unity build includes each source as if it were a header.
  list(APPEND EARMARK_WARNINGS -Wno-subobject-linkage)
else()
  # Clang raises this inside libstdc++ 12's std::stable_sort.
  list(APPEND EARMARK_WARNINGS -Wno-deprecated-declarations)
endif()
if(EARMARK_WERROR)
  list(APPEND EARMARK_WARNINGS -Werror)
endif()

# earmark_room(NAME [USES targets...] [HIDES targets...]) makes the library earmark_NAME from every source
# under the current folder but main.cpp. USES appear in its headers; HIDES only in its sources.
function(earmark_room name)
  cmake_parse_arguments(ROOM "" "" "USES;HIDES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(NOT sources)
    add_library(earmark_${name} INTERFACE)
    target_link_libraries(earmark_${name} INTERFACE ${ROOM_USES})
    return()
  endif()
  add_library(earmark_${name} STATIC ${sources})
  target_include_directories(earmark_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(earmark_${name} PRIVATE ${EARMARK_WARNINGS})
  target_link_libraries(earmark_${name} PUBLIC ${ROOM_USES} PRIVATE ${ROOM_HIDES})
  if(EARMARK_PCH)
    target_precompile_headers(earmark_${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp)
  endif()
endfunction()

# earmark_embed(TARGET SYMBOL FILE) defines `std::string_view earmark::embedded::SYMBOL()`, the bytes of FILE.
function(earmark_embed target symbol file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${symbol}.cpp)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DINPUT=${file} -DOUTPUT=${source} -P
            ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endfunction()
