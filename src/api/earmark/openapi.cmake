earmark_embed(earmark_api openapi_document ${CMAKE_CURRENT_LIST_DIR}/openapi.yaml)
