cmake_minimum_required(VERSION 3.25)
project(magma_wheel NONE)
install(DIRECTORY ${BUILT}/lib ${BUILT}/include DESTINATION buildkit_magma)
