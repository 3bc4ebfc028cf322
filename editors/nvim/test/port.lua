-- The port of one file in real Neovim, and what hipcc then makes of the files on the disk.

local plugin = vim.fn.getcwd()
package.path = plugin .. '/test/?.lua;' .. package.path
local editor = require('editor')
local test, expect = editor.test, editor.expect

local fixture = vim.fs.abspath('../../tests/fixtures/editors/warp')
local top = vim.fn.tempname()
vim.fn.mkdir(top)

---The project that the editor is in.
local folder = ''

---Goes to a new copy of the fixture, and waits until the server has looked at `file`.
---@param name string
---@param file string
local function enter_copy(name, file)
  folder = top .. '/' .. name
  assert(vim.system({ 'cp', '-R', fixture, folder }):wait().code == 0, 'the copy failed')
  vim.fn.mkdir(folder .. '/.git')
  editor.command(('cd %s | edit %s'):format(folder, file))
  editor.expect_diagnostics(vim.pesc(name .. '/' .. file))
end

---@param name string
---@return string
local function on_disk(name)
  return vim.fn.readblob(folder .. '/' .. name)
end

---@return vim.SystemCompleted
local function compile()
  local command = { vim.env.CUHIP_HIPCC, '-x', 'hip', '--offload-arch=gfx90a', '-c', 'reduce.cu' }
  return vim.system(command, { cwd = folder, env = { HIP_PLATFORM = 'amd' } }):wait()
end

local function assert_builds()
  expect('the saved file', function()
    return on_disk('reduce.cu')
  end, 'hipFree')
  local result = compile()
  assert(result.code == 0, result.stderr)
  local unsaved = editor.call(function()
    return vim.fn.getbufinfo({ bufmodified = 1 })
  end)
  assert(#unsaved == 0, vim.inspect(unsaved))
end

editor.start(top, plugin)
editor.call(function(server)
  vim.lsp.config('cuhip', { cmd = { server, 'lsp' }, settings = { cuhip = { targets = {} } } })
end, vim.env.CUHIP_TEST_SERVER)

test('a file with its own headers and warp code is ported, saved and compiled', function()
  enter_copy('manual', 'include/check.cuh')
  editor.command('edit reduce.cu')
  editor.expect_diagnostics('reduce%.cu')
  editor.command("call setline(5, '// Typed.') | Cuhip port")
  editor.answer('Port 2 headers too')
  editor.expect_notice('Ported check%.cuh, vote%.cuh on the disk')
  assert(on_disk('reduce.cu'):find('cudaFree'), 'the source was written')
  editor.command('write')
  assert_builds()
end)

test('one undo restores the source, and the hidden header has followed the disk', function()
  editor.type('u')
  local typed = vim.fn.readblob(fixture .. '/reduce.cu'):gsub('// Sums[^\n]*', '// Typed.')
  expect('the buffer', editor.text, '^' .. vim.pesc(vim.trim(typed)) .. '$')
  editor.type('<C-r>')
  expect('the header', function()
    return editor.call(function()
      return table.concat(vim.api.nvim_buf_get_lines(vim.fn.bufnr('check.cuh'), 0, -1, false), '\n')
    end)
  end, 'hipError_t')
end)

test('with auto save, the fixes of one rule put their header on the disk', function()
  editor.command('autocmd TextChanged * ++nested silent update')
  enter_copy('automatic', 'reduce.cu')
  editor.go_to('cudaFree')
  editor.type('gra')
  editor.answer('Fix all 2 `cuda%-name`')
  expect('the buffer', editor.text, 'hipMalloc', 'hipFree', ' __shfl_down_sync')
  editor.go_to('__shfl_down_sync')
  editor.type('gra')
  editor.answer('Port the file to HIP')
  expect('the header', function()
    return vim.uv.fs_stat(folder .. '/cuhip_compat.h') and on_disk('cuhip_compat.h')
  end, 'cuhip_shfl_down_sync')
end)

test('the include of an unported header says why the file does not build', function()
  editor.expect_diagnostics('reduce%.cu:%d+ unported%-header `check%.cuh` is not ported')
  assert(compile().stderr:find('%.cuh:%d+:%d+: [%a ]*error'), 'hipcc takes the headers')
  editor.go_to('include/check.cuh')
  editor.command('Cuhip rule')
  assert(not expect('the page', editor.screen, 'The file is ported'):find('```'), 'raw Markdown')
  editor.type('q')
  expect('the buffer', editor.text, 'hipFree')
  editor.type('gra')
  editor.answer("Port this file's headers")
  editor.expect_notice('Ported check%.cuh')
  editor.expect_diagnostics('^$')
  assert_builds()
end)

test('a Latin-1 file keeps its bytes, also where Neovim cannot decode it', function()
  local ported = '// caf\233\n#include <hip/hip_runtime.h>\n\nhipEvent_t event;\n'
  local function expect_port()
    expect('the file', function()
      return on_disk('latin1.cu')
    end, '^' .. vim.pesc(ported) .. '$')
    expect('the buffer', editor.text, 'hipEvent_t')
  end
  editor.command('edit latin1.cu')
  editor.expect_diagnostics('latin1%.cu')
  editor.command('Cuhip port')
  expect_port()

  editor.command('set fileencodings=utf-8')
  enter_copy('undecoded', 'latin1.cu')
  editor.command('Cuhip port')
  editor.answer('Port on the disk')
  expect_port()
end)

test('a build file is ported from its finding, and keeps the warning', function()
  editor.command('edit Makefile')
  editor.expect_diagnostics('Makefile:2 nvcc%-flag')
  editor.go_to('maxrregcount')
  editor.type('gra')
  editor.answer('Port the build file')
  editor.expect_notice('Left for you: 1 warning')
  assert(not expect('the buffer', editor.text, 'hipcc'):find('maxrregcount'), 'the flag stayed')
  editor.expect_diagnostics('^[^\n]*Makefile:%d+ nvcc%-flag[^\n]*$')
end)

editor.finish()
