# Tests of the toolkit's version take the branch for a recent CUDA.
foreach(cuhip_name CUDA_VERSION CUDAToolkit_VERSION CMAKE_CUDA_COMPILER_VERSION)
  set(${cuhip_name} 12.0)
  set(${cuhip_name}_STRING 12.0)
  set(${cuhip_name}_MAJOR 12)
  set(${cuhip_name}_MINOR 0)
  set(${cuhip_name}_PATCH 0)
endforeach()
