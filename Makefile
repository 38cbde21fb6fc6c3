# Hands the settings of a Configuration file to CMake. Override any of them on the command line:
#   make SBD_USE_NVTX=OFF BUILD=build-no-nvtx

CONFIGURATION ?= Configuration
include $(CONFIGURATION)

JOBS ?= $(shell nproc)

# A setting that is empty is left to CMake.
setting = $(if $(strip $2),-D$1='$(strip $2)',-U$1)
tool = $(if $(strip $2),-D$1='$(strip $2)')

.PHONY: all configure test install clean

all: configure
	cmake --build $(BUILD) --parallel $(JOBS)

configure:
	cmake -S . -B $(BUILD) \
	  $(call tool,CMAKE_CXX_COMPILER,$(CXX)) \
	  $(call tool,CMAKE_CUDA_COMPILER,$(NVCC)) \
	  $(call setting,CMAKE_CXX_FLAGS,$(CXXFLAGS)) \
	  $(call setting,CMAKE_CUDA_FLAGS,$(NVCCFLAGS)) \
	  $(call setting,CMAKE_CUDA_ARCHITECTURES,$(CUDA_ARCHITECTURES)) \
	  $(call setting,CMAKE_BUILD_TYPE,$(BUILD_TYPE)) \
	  $(foreach flag,$(sort $(filter SBD_%,$(.VARIABLES))),$(call setting,$(flag),$($(flag))))

test: all
	ctest --test-dir $(BUILD) --output-on-failure

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

clean:
	cmake --build $(BUILD) --target clean
