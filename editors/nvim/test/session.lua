-- One session in real Neovim, with the real compilers: `cargo xtask test nvim`.

local plugin = vim.fn.getcwd()
package.path = plugin .. '/test/?.lua;' .. package.path
local editor = require('editor')
local test, expect = editor.test, editor.expect

local folder = vim.fn.tempname()
local source = folder .. '/kernels.cu'
vim.fn.mkdir(folder)
assert(vim.uv.fs_copyfile('../../tests/fixtures/editors/kernels.cu', source))
local saved = vim.fn.readblob(source)

local function compile(compiler, ...)
  local result = vim
    .system({ compiler, ... }, { cwd = folder, env = { HIP_PLATFORM = 'amd' } })
    :wait()
  assert(result.code == 0, result.stderr)
end

local function assert_lacks(text, word)
  assert(not text:find(word, 1, true), ('%s is in:\n%s'):format(word, text))
end

local function expect_in(name, ...)
  return expect(name, function()
    return editor.text(name)
  end, ...)
end

---Waits until the highlighted lines of the buffer with this name match.
local function expect_highlight(name, ...)
  return expect('the highlight in ' .. name, function()
    return editor.call(function(pattern)
      local buffer = vim.iter(vim.fn.tabpagebuflist()):find(function(candidate)
        return vim.api.nvim_buf_get_name(candidate):find(pattern)
      end)
      local namespace = vim.api.nvim_create_namespace('cuhip.links')
      return vim
        .iter(vim.api.nvim_buf_get_extmarks(buffer, namespace, 0, -1, {}))
        :map(function(mark)
          return vim.fn.getbufoneline(buffer, mark[2] + 1)
        end)
        :join('\n')
    end, name)
  end, ...)
end

local function enter(name)
  editor.command(("call win_gotoid(bufwinid('%s'))"):format(name))
end

local function expect_opcode_colour(word)
  expect('the colour of ' .. word, function()
    return editor.colour_of(word)
  end, '^123456$')
end

editor.start(folder, plugin)
editor.call(function(server)
  local settings = { cuhip = { targets = { 'sm_80', 'gfx90a' } } }
  vim.lsp.config('cuhip', { cmd = { server, 'lsp' }, settings = settings })
  vim.api.nvim_set_hl(0, 'Statement', { fg = '#123456' })
  -- The first call changes how Neovim numbers its colours.
  vim.api.nvim__inspect_cell(1, 0, 0)
end, vim.env.CUHIP_TEST_SERVER)

test('a CUDA name has a hint, and a quick fix', function()
  editor.command('edit kernels.cu')
  editor.go_to('cudaMalloc')
  expect('the diagnostics', function()
    return editor.call(function()
      return vim.inspect(vim.diagnostic.get(0, { lnum = vim.fn.line('.') - 1 }))
    end)
  end, 'hipMalloc', 'severity = 4')
  editor.type('gra')
  editor.answer('hipMalloc')
  expect_in('kernels', 'hipMalloc%(&data', 'cudaFree')
end)

test('a launch becomes hipLaunchKernelGGL', function()
  editor.go_to('scale<<<')
  editor.type('gra')
  editor.answer('hipLaunchKernelGGL')
  expect_in('kernels', vim.pesc('hipLaunchKernelGGL(scale, '))
end)

test('the hover on a half-ported kernel has SASS and GCN, in colour', function()
  editor.go_to('scale(')
  editor.expect_hover('sm_80', 'FMUL', 'gfx90a', 'v_mul_f32')
  expect_opcode_colour('FMUL')
end)

test('the status and the lens name the targets', function()
  expect('the status', function()
    return editor.call(function()
      return require('cuhip').status()
    end)
  end, 'sm_80', 'gfx90a')
  expect('the screen', editor.screen, 'sm_80: %d+ registers')
end)

test('an unsaved edit changes the hover', function()
  editor.go_to('* factor')
  editor.type('r+')
  editor.go_to('scale(')
  local hover = editor.expect_hover('FADD', 'v_add_f32')
  assert(not hover:find('FMUL') and not hover:find('v_mul_f32'), hover)
end)

test('the listings open beside the source', function()
  editor.command('Cuhip asm all')
  expect_in('nvsass$', 'FADD', 'EXIT')
  expect_in('amdgcn$', 'v_add_f32', 's_endpgm')
  assert(editor.text():find('__global__'), 'the focus left the source')
end)

test('a source line highlights its instructions', function()
  editor.go_to('+ factor')
  assert_lacks(expect_highlight('nvsass$', 'FADD'), 'S2R')
  assert_lacks(expect_highlight('amdgcn$', 'v_add_f32'), 's_endpgm')
end)

test('an instruction highlights its source line, and has a hover', function()
  enter('nvsass$')
  editor.go_to('S2R')
  expect_highlight('kernels%.cu$', '^%s*int index[^\n]*$')
  editor.expect_hover('special register')
  editor.close_hover()
  enter('kernels.cu$')
end)

test('the listings follow an edit, and compare with the pinned code', function()
  editor.go_to('+ factor')
  editor.command('Cuhip pin')
  editor.expect_notice('[Pp]inned')
  editor.type('r/')
  expect_in('nvsass$', 'MUFU')
  local registers = expect_in('amdgcn$', 'v_div_scale_f32'):match('(%d+) VGPRs')
  expect('the lens', editor.screen, 'gfx90a: ' .. registers .. ' ')
  editor.command('Cuhip compare')
  editor.answer('[Pp]inned')
  editor.answer('sm_80')
  expect_in('diff$', '\n%-[^\n]*FADD', '\n%+[^\n]*MUFU')
end)

test('a compare with the saved file', function()
  editor.command('only')
  editor.command('Cuhip compare saved')
  editor.answer('gfx90a')
  expect_in('diff$', '\n%-[^\n]*v_mul_f32', '\n%+[^\n]*v_div_scale_f32')
  editor.command('only')
end)

test('inlay hints are off until they are asked for', function()
  local function hints()
    return editor.call(function()
      return tostring(#vim.lsp.inlay_hint.get({ bufnr = 0 }))
    end)
  end
  assert(hints() == '0', 'hints are shown')
  editor.command('Cuhip hints')
  expect('the number of hints', hints, '^[1-9]')
  editor.command('Cuhip hints')
  expect('the number of hints', hints, '^0')
end)

test('a template is compiled with the arguments given', function()
  editor.go_to('fill(')
  editor.command('Cuhip instantiate')
  editor.answer('fill', 'int, 77')
  editor.expect_hover('fill<int, 77>', '0x4d')
end)

test('the targets can be switched', function()
  editor.command('Cuhip targets compute_80')
  editor.go_to('scale(')
  assert_lacks(editor.expect_hover('div%.rn%.f32'), 'gfx90a')
end)

test('the port of the file is one undo step', function()
  local before = editor.text()
  editor.command('Cuhip port')
  assert_lacks(expect_in('kernels', 'hipFree', 'hip/hip_runtime%.h'), 'cuda')
  editor.type('u')
  expect_in('kernels', '^' .. vim.pesc(before) .. '$')
  assert(vim.fn.readblob(source) == saved, 'the file was written')
end)

test('a kernel is picked from a built file', function()
  compile(vim.env.CUHIP_NVCC, '-c', '-gencode=arch=compute_80,code=sm_80', 'kernels.cu')
  editor.command('Cuhip open kernels.o')
  editor.answer('scale')
  expect_in('nvsass$', 'scale', 'FMUL')
  editor.command('only')
end)

test('a PTX file has hovers', function()
  compile(vim.env.CUHIP_NVCC, '-ptx', '-arch=compute_80', 'kernels.cu')
  editor.command('edit kernels.ptx')
  editor.go_to('mul.f32')
  expect_opcode_colour('mul.f32')
  editor.expect_hover('[Mm]ultipl')
end)

test('an AMD .s file is recognised, and has hovers', function()
  vim.fn.writefile(
    { '#include <hip/hip_runtime.h>', '__global__ void one(int* p) { *p = 1; }' },
    folder .. '/one.hip'
  )
  compile(
    vim.env.CUHIP_HIPCC,
    '-S',
    '--cuda-device-only',
    '--offload-arch=gfx90a',
    'one.hip',
    '-o',
    'one.s'
  )
  editor.command('edit one.s')
  editor.go_to('s_load_')
  expect_opcode_colour('s_load_')
  editor.expect_hover('[Ll]oad')
end)

test('a .hip file is C++, so that clangd keeps it', function()
  editor.command('edit one.hip')
  editor.go_to('one(')
  editor.expect_hover('st%.global')
  assert(editor.call(function()
    return vim.bo.filetype
  end) == 'cpp', 'the filetype is not cpp')
end)

test('a listing and the targets outlive a restart, and the listing follows them', function()
  editor.command('Cuhip asm')
  expect_in('ptx$', 'st%.global')
  editor.command('Cuhip restart')
  editor.go_to('= 1')
  editor.type('wr7')
  expect_in('ptx$', 'one%.hip, current', 'st%.global', ', 7\n')
  editor.command('Cuhip targets compute_90 gfx90a')
  expect_in('compute_90%.ptx$', 'current', 'st%.global')
end)

test('a stale listing fades', function()
  local function is_faded()
    return editor.call(function()
      return vim.inspect(vim.tbl_map(function(found)
        return found._tags and found._tags.unnecessary and found.message
      end, vim.diagnostic.get(vim.fn.bufnr('compute_90.ptx'))))
    end)
  end
  editor.go_to('= 7')
  editor.type('wrx')
  expect_in('ptx$', 'stale, failed')
  expect('the marks', is_faded, 'stale')
  editor.type('r8')
  expect('the marks', is_faded, '^{}$')
  editor.command('only')
end)

test('an open hover is refreshed when the compile ends', function()
  editor.go_to('one(')
  editor.call(function()
    local line = vim.api.nvim_get_current_line():gsub('= 8', '= 0x1234')
    vim.api.nvim_set_current_line(line)
    vim.schedule(vim.lsp.buf.hover)
  end)
  expect('the hover', function()
    return editor.call(function()
      local window = vim.b.lsp_floating_preview
      local is_open = window and vim.api.nvim_win_is_valid(window)
      local lines = is_open and vim.api.nvim_buf_get_lines(vim.fn.winbufnr(window), 0, -1, false)
      return table.concat(lines or {})
    end)
  end, '0x1234', '4660')
  editor.close_hover()
end)

test('a launch can be given, and the flags shown', function()
  editor.command('Cuhip launch 128 16384')
  editor.expect_hover('16,384 B shared', 'at 128 threads')
  editor.close_hover()
  editor.command('write')
  editor.command('Cuhip flags')
  expect_in('flags%.txt$', 'hipcc: none')
end)

test("an error of hipcc's has a quick fix, and then goes", function()
  editor.command('edit strict.hip')
  editor.call(function()
    vim.api.nvim_buf_set_lines(0, 0, -1, true, {
      '#include <hip/hip_runtime.h>',
      'struct Row { template <int N> __device__ int at(int i) { return N * i; } };',
      'template <class R> __global__ void pick(R row, int* p) { *p = row.at<2>(*p); }',
      'template __global__ void pick(Row, int*);',
    })
  end)
  editor.expect_diagnostics("strict%.hip:3 hipcc%-error hipcc: missing 'template' keyword")
  editor.go_to('at<2>')
  editor.type('gra')
  editor.answer('Add `template`')
  expect_in('strict', 'row%.template at<2>')
  editor.go_to('pick(R')
  editor.expect_hover('gfx90a', 'global_store_dword')
  editor.expect_diagnostics('^$')
  editor.command('write')
  compile(vim.env.CUHIP_HIPCC, '--offload-arch=gfx90a', '-c', 'strict.hip')
end)

test('a command that fails says why', function()
  editor.command('Cuhip open missing.o')
  expect('the error', editor.take_errors, '^cuhip: .*missing%.o')
end)

test(':checkhealth finds the server and both compilers', function()
  editor.command('checkhealth cuhip')
  assert_lacks(expect_in('health://', 'OK cuhip %d', 'nvcc', 'hipcc'), 'ERROR')
end)

test('the help page has its tags', function()
  vim.fn.mkdir(folder .. '/doc')
  assert(vim.uv.fs_copyfile('doc/cuhip.txt', folder .. '/doc/cuhip.txt'))
  vim.cmd.helptags(folder .. '/doc')
  local tags = vim.fn.readblob(folder .. '/doc/tags')
  for _, name in
    ipairs(editor.call(function()
      return vim.fn.getcompletion('Cuhip ', 'cmdline')
    end))
  do
    assert(tags:find(':Cuhip-' .. name, 1, true), 'no help for ' .. name)
  end
end)

editor.finish()
