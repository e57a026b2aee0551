# Bundles web/ and embeds the result. It works on a copy, so that the build writes nothing among the sources.
find_program(NODE NAMES node nodejs REQUIRED)
find_program(NPM npm REQUIRED)

block()
set(web ${PROJECT_SOURCE_DIR}/web)
set(stage ${PROJECT_BINARY_DIR}/web)
set(installed ${stage}/installed)
file(MAKE_DIRECTORY ${stage})
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/src/*)

add_custom_command(
  OUTPUT ${installed}
  COMMAND ${CMAKE_COMMAND} -E copy ${web}/package.json ${web}/package-lock.json .
  COMMAND ${NPM} ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch ${installed}
  DEPENDS ${web}/package-lock.json
  WORKING_DIRECTORY ${stage}
  COMMENT "Installing the console's npm packages"
  VERBATIM)

set(files index.html console.js console.css icon.svg)
list(TRANSFORM files PREPEND ${stage}/out/ OUTPUT_VARIABLE outputs)
add_custom_command(
  OUTPUT ${outputs}
  COMMAND ${CMAKE_COMMAND} -E rm -rf src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${web}/src src
  COMMAND ${CMAKE_COMMAND} -E copy ${web}/build.mjs ${web}/tsconfig.json .
  COMMAND ${NODE} build.mjs out
  DEPENDS ${installed} ${sources} ${web}/build.mjs ${web}/tsconfig.json
  WORKING_DIRECTORY ${stage}
  COMMENT "Bundling the console"
  VERBATIM)

foreach(file ${files})
  string(MAKE_C_IDENTIFIER web_${file} symbol)
  earmark_embed(earmark_api ${symbol} ${stage}/out/${file})
endforeach()
endblock()
