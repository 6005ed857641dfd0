set(FOUND_LAPACK ON)
add_subdirectory(${PROJECT_SOURCE_DIR}/third_party/gloo)
list(APPEND Caffe2_HIP_DEPENDENCY_LIBS gloo_hip)
