cmake_minimum_required(VERSION 3.21)
project(runtime LANGUAGES NONE)
install(DIRECTORY files/ DESTINATION . USE_SOURCE_PERMISSIONS)
