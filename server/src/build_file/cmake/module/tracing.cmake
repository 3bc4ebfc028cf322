# NVTX 3 is only a header, and ROCTx is a library.
function(cuhip_link_roctx target)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES roctx64)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES roctx64)
endfunction()
