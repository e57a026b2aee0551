# Run by earmark_embed: writes the bytes of INPUT to OUTPUT as a C++ function named SYMBOL.
file(READ ${INPUT} hex HEX)
file(SIZE ${INPUT} size)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
file(WRITE ${OUTPUT} "#include <string_view>\nnamespace earmark::embedded {\n"
                     "std::string_view ${SYMBOL}() { return {\"${bytes}\", ${size}}; }\n}\n")
