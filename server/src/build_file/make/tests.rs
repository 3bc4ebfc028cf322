//! Makefiles before and after the port.

use crate::build_file::Kind;
use crate::build_file::testing::Case;

const MAKE: Case = Case::of(Kind::Make);
const SINGLE: Case = Case { single_source: true, ..MAKE };

#[test]
fn the_variables_stand_below_the_licence_and_hold_targets_and_switches() {
    Case { gpus: &["gfx90a"], switches: &["USE_ROCM"], ..MAKE }.check(
        "# Licence\n\n# The program.\na: a.cu\n\t@nvcc -o $@ $<\n",
        "# Licence\n\n\
         HIPCC ?= $(firstword $(wildcard $(addsuffix /hipcc,$(subst :, ,$(PATH)) /opt/rocm/bin)) hipcc)\n\
         # The AMD GPUs to build for, such as gfx90a. With none, hipcc takes this machine's.\n\
         HIP_ARCH ?= gfx90a\nCUHIP_FLAGS = $(addprefix --offload-arch=,$(HIP_ARCH)) -DUSE_ROCM\n\n\
         # The program.\na: a.cu\n\t@$(HIPCC) $(CUHIP_FLAGS) -o $@ $<\n",
    );
}

#[test]
fn the_compiler_is_found_behind_paths_prefixes_and_variables() {
    MAKE.check_end(
        "CC := $(CUDA_PATH)/bin/nvcc -ccbin $(CXX)\nLD = $(CC)\na:\n\tcd b && $(EXEC) $(LD) -G a.o\n",
        "CC := $(HIPCC)\nLD = $(CC)\na:\n\tcd b && $(EXEC) $(LD) $(CUHIP_FLAGS) -g a.o\n",
    );
    MAKE.check_end(
        "N := $(shell which nvcc 2>/dev/null)\na:\n\t$(Q)$(N) a.cu; echo nvcc -G\n",
        "N := $(shell which $(HIPCC) 2>/dev/null)\na:\n\t$(Q)$(N) $(CUHIP_FLAGS) a.cu; echo nvcc -G\n",
    );
    MAKE.check_end("a: ; \"$(NVCC)\" a.cu\n", "a: ; \"$(HIPCC)\" $(CUHIP_FLAGS) a.cu\n");
    MAKE.check_end(
        "define rule\n$1: $1.cu\n\tnvcc -dc $$<\nendef\n",
        "define rule\n$1: $1.cu\n\t$(HIPCC) $(CUHIP_FLAGS) -fgpu-rdc -c $$<\nendef\n",
    );
}

#[test]
fn a_variable_for_either_compiler_carries_its_own_flags() {
    MAKE.check_end(
        "ifdef GPU\nCC = nvcc\nelse\nCC = gcc\nendif\na.o:\n\t$(CC) -c a.c\n",
        "ifdef GPU\nCC = $(HIPCC) $(CUHIP_FLAGS)\nelse\nCC = gcc\nendif\na.o:\n\t$(CC) $(CUHIP_HOST_FLAGS) -c a.c\n",
    );
}

#[test]
fn a_flag_that_others_have_too_counts_only_on_its_way_to_nvcc() {
    MAKE.check_end(
        "A = -G -arch $(SM) -x cu -std c++17\nB = $(A)\nC = -G -arch x86_64\na:\n\tnvcc $(B) a.cpp\n\tld $(C)\n",
        "A = -g -xhip -std=c++17\nB = $(A)\nC = -G -arch x86_64\na:\n\t$(HIPCC) $(CUHIP_FLAGS) $(B) a.cpp\n\tld $(C)\n",
    );
    let included = Case { relatives: &["GPU = nvcc\na:\n\t$(GPU) $(A) a.cu\n"], ..MAKE };
    included.check("A = -G # -G\n", "A = -g # -G\n");
}

#[test]
fn flags_for_the_host_and_the_linker_are_unwrapped() {
    MAKE.check(
        "NVCCFLAGS = -Xcompiler \"-Wall -O3\" --compiler-options=-fPIC,$(A) -Xlinker -rpath,/a -Xlinker -s\n\
         NVCCFLAGS += $(addprefix -Xcompiler ,$(CFLAGS)) -lcublas,m\n",
 "NVCCFLAGS = -Wall -O3 -fPIC $(A) -Wl,-rpath,/a -Xlinker -s\n\
         NVCCFLAGS += $(addprefix ,$(CFLAGS)) -lhipblas -lm\n",
    );
}

#[test]
fn warnings_as_errors_stay_and_are_reported() {
    let text = "NVCCFLAGS = -Xcompiler -Wall,-Werror -Werror all-warnings\n";
    MAKE.check(text, "NVCCFLAGS = -Wall -Werror\n");
    assert_eq!(MAKE.warnings(text), [("nvcc-flag", "-Xcompiler -Wall,-Werror")]);
}

#[test]
fn removed_flags_leave_no_loose_continuation() {
    MAKE.check(
        "A = -O3 \\\n  -gencode arch=compute_70,code=sm_70 \\\n  -gencode arch=compute_80,code=\\\"sm_80\\\"\nB = 1\n\
         A += --extended-lambda\n$(foreach s,$(S),$(eval A += -gencode arch=compute_$s,code=sm_$s))\n",
        "A = -O3\nB = 1\n$(foreach s,$(S),$(eval A +=))\n",
    );
}

#[test]
fn paths_into_the_toolkit_lead_to_rocm_and_the_projects_own_stay() {
    MAKE.check_end(
        "TOP = /usr/local/cuda-$(V)\nA = -I${TOP}/include -L$(CUDA_HOME)/lib64/stubs $(TOP)/lib64/libcudart.so\n",
        "TOP = $(ROCM_PATH)\nA = -I$(ROCM_PATH)/include -L$(ROCM_PATH)/lib -lamdhip64\n",
    );
    MAKE.check_end(
        "TOP = $(CUDA_HOME)\nA = -L$(TOP)/lib64\n",
        "TOP = $(CUDA_HOME)\nA = -L$(ROCM_PATH)/lib\n",
    );
    MAKE.check_stays(
        "CUDA_DIR = src/cuda\nA = -I$(CUDA_DIR)/include -I/opt/cudafy/include libcuda.a\n",
    );
}

#[test]
fn objects_behind_a_source_are_not_read_as_source() {
    MAKE.check_end(
        "O = $(S:.c=.o)\na: a.cu $(O)\n\tnvcc -o a.so $< $(O) b.a\n\tnvcc $(O) $<\n",
        "O = $(S:.c=.o)\na: a.cu $(O)\n\t$(HIPCC) $(CUHIP_FLAGS) -o a.so $< -x none $(O) b.a\n\t$(HIPCC) $(CUHIP_FLAGS) $(O) $<\n",
    );
}

#[test]
fn separate_compilation_reaches_the_link_and_makes_own_rules_get_flags() {
    let text = "a: a.o b.o\n\tnvcc -o a $^\na.o:\n\tnvcc -dc a.cu\n";
    let ported = Case { has_host_sources: true, ..MAKE }.ported(text);
    assert!(ported.contains("$(CUHIP_FLAGS) $(CUHIP_LINK_FLAGS) -o a $^\n"), "{ported}");
    assert!(ported.contains("%.o: CPPFLAGS += $(CUHIP_HOST_FLAGS)\n"), "{ported}");
    let ported = Case { has_host_sources: true, ..MAKE }.ported("LDLIBS = -lcudart\nall: a\n");
    assert!(ported.contains("\n%: CPPFLAGS += $(CUHIP_HOST_FLAGS)\n"), "{ported}");
}

#[test]
fn what_has_no_partner_is_reported_on_its_line() {
    let text = "V := $(shell nvcc --version)\nifneq ($(shell nvidia-smi -L),)\nendif\n\
                a:\n\tnvcc -dlink --maxrregcount 32 -arch=sm_70 -lcudnn -I/opt/cuda/samples\n";
    let step = "unsupported-build-step";
    assert_eq!(
        MAKE.warnings(text),
        [
            (step, "nvcc"),
            (step, "nvidia-smi"),
            (step, "-dlink"),
            ("nvcc-flag", "--maxrregcount 32"),
            ("gpu-architectures", "-arch=sm_70"),
            (step, "-lcudnn"),
            (step, "/opt/cuda/samples"),
        ]
    );
}

#[test]
fn a_file_with_no_cuda_or_with_a_hip_build_is_not_edited() {
    MAKE.check_stays("CC = gcc\na.o:\n\t$(CC) -c a.c # nvcc\n");
    let both = "ifeq ($(GPU),amd)\nCC = hipcc\nelse\nCC = nvcc -arch=sm_80\nendif\n";
    MAKE.check_stays(both);
    assert_eq!(MAKE.warnings(both), []);
    MAKE.check_stays("# CMAKE generated file: DO NOT EDIT!\nCC = nvcc\n");
}

#[test]
fn the_single_source_form_keeps_each_line_for_nvidia() {
    let text = "N = nvcc\nN_FLAGS += --extended-lambda\nifeq ($(shell which nvcc),)\nendif\n\
                a:\n\t$(N) -c a.cu\n\t$(N) -G \\\n\t  b.cu\n";
    SINGLE.check_end(
        text,
        "ifeq ($(USE_HIP),1)\nN = $(HIPCC)\nelse\nN = nvcc\nN_FLAGS += --extended-lambda\nendif\n\
         ifeq ($(shell which $(if $(filter 1,$(USE_HIP)),$(HIPCC),nvcc)),)\nendif\n\
         a:\n\t$(N) $(CUHIP_FLAGS) -c a.cu\n\
         ifeq ($(USE_HIP),1)\n\t$(N) $(CUHIP_FLAGS) -g \\\n\t  b.cu\nelse\n\t$(N) -G \\\n\t  b.cu\nendif\n",
    );
    assert_eq!(SINGLE.warnings(&SINGLE.ported(text)), []);
}

#[test]
fn names_of_libraries_are_followed_through_variables_and_functions() {
    MAKE.check(
        "RT ?= cudart\nMORE = cufft m\nL = nccl $(MORE)\nB = cublas\nDIR = cuda\n\
         A = -l${RT} $(L:%=-l%) $(foreach x,$(B) curand,-l$(x)) $(addprefix -l,cusparse) -I$(DIR)\n",
        "RT ?= amdhip64\nMORE = hipfft m\nL = rccl $(MORE)\nB = hipblas\nDIR = cuda\n\
         A = -l${RT} $(L:%=-l%) $(foreach x,$(B) hiprand,-l$(x)) $(addprefix -l,hipsparse) -I$(DIR)\n",
    );
}

#[test]
fn a_library_is_found_inside_a_word_and_a_search_for_one_is_reported() {
    MAKE.check(
        "NVCCFLAGS = \"-lcublas\" -Wl,-Bdynamic,-lcufft -l curand -l:libnccl.so.2 -Xlinker=-lcuda --library nvrtc\n",
        "NVCCFLAGS = \"-lhipblas\" -Wl,-Bdynamic,-lhipfft -l hiprand -lrccl -Wl,-lamdhip64 -lhiprtc\n",
    );
    let text = "A = $(shell pkg-config --libs cudart-12.4) $(shell dpkg -l | grep -q nccl) $(shell true && nvcc -V)\n";
    assert_eq!(
        Vec::from_iter(MAKE.warnings(text).iter().map(|it| it.1)),
        ["cudart-12.4", "nccl", "nvcc"]
    );
}

#[test]
fn a_library_that_the_sources_can_do_without_goes() {
    let text = "A = -lm -lnvidia-ml\n";
    Case { headers: &[("nvml.h", true)], ..MAKE }.check(text, "A = -lm\n");
    Case { headers: &[("nvml.h", false)], ..MAKE }.check_stays(text);
}

#[test]
fn one_partner_of_several_words_is_written_once() {
    MAKE.check(
        "NVCCFLAGS = -G -g -lcudart -lcuda\nNVCCFLAGS += -lcudadevrt\nB ?= -lcuda\nB += -lcudart\n",
        "NVCCFLAGS = -g -lamdhip64\nB ?= -lamdhip64\nB += -lamdhip64\n",
    );
}

#[test]
fn tests_that_choose_nothing_any_more_go() {
    MAKE.check(
        "a = 1\nifdef A\n  ifdef B\n  # Old.\n  F += -arch=sm_60\n  endif\nelse ifdef C\nF += -arch=sm_70\nendif\n\
         ifdef A\nG ?= -arch=sm_60\nelse\nG ?= -arch=sm_70\nendif\nifdef A\nH = -arch=sm_60\nendif\n",
        "a = 1\nG ?=\nifdef A\nH =\nendif\n",
    );
}

#[test]
fn the_variables_stand_below_a_licence_that_touches_the_code() {
    let ported = MAKE.ported("#\n# Copyright\n# More.\n#\na:\n\tnvcc a.cu\n");
    assert!(ported.starts_with("#\n# Copyright\n# More.\n#\nHIPCC ?="), "{ported}");
}

#[test]
fn the_standard_is_raised_for_the_libraries_that_need_it() {
    let text = "NVCCFLAGS = -std=c++11 --std gnu++14 -std=c++20\nCXXFLAGS = -std=c++11\n";
    Case { headers: &[("thrust/sort.h", false)], ..MAKE }
        .check(text, "NVCCFLAGS = -std=c++17 -std=gnu++17 -std=c++20\nCXXFLAGS = -std=c++11\n");
    MAKE.check_stays("NVCCFLAGS = -std=c++11\n");
}

#[test]
fn the_hosts_arithmetic_stays_the_hosts() {
    let text = "C = -Ofast\nNVCCFLAGS = -Xcompiler -Ofast,-Wall -Xcompiler \"$(C)\"\n";
    MAKE.check(text, "C = -Ofast\nNVCCFLAGS = -O3 -Xarch_host -ffast-math -Wall $(C)\n");
    assert_eq!(MAKE.warnings(text), [("nvcc-flag", "-Xcompiler \"$(C)\"")]);
}
