find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Optimising test code costs minutes and shows nothing.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(earmark_test_support STATIC ${support})
# Each suite links only the parts that it uses, and so only the rooms that those need.
set_target_properties(earmark_test_support PROPERTIES UNITY_BUILD OFF)
target_include_directories(earmark_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(earmark_test_support PUBLIC EARMARK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(earmark_test_support PUBLIC earmark_model GTest::gtest GTest::gmock rapidcheck)

# Each folder of C++ tests is one program, linked with the room that it mirrors.
foreach(suite model runtime net iceberg store contract files service sql http formats api client cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  if(sources)
    string(REPLACE contract store room ${suite})
    add_executable(test_${suite} ${sources})
    target_link_libraries(test_${suite} PRIVATE earmark_test_support earmark_${room} GTest::gtest_main)
    add_test(NAME ${suite} COMMAND test_${suite})
  endif()
endforeach()
