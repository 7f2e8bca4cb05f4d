cmake_minimum_required(VERSION 3.20)
project(quickstart C)
find_package(memcontract REQUIRED)

add_library(timer STATIC timer.c)
memcontract_enforce(timer CONTRACT memcontract.yaml)
