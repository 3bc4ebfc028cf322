-- A whole project in real Neovim: its port, its findings and its kernels. No compiler runs.

local plugin = vim.fn.getcwd()
package.path = plugin .. '/test/?.lua;' .. package.path
local editor = require('editor')
local test, expect = editor.test, editor.expect

local fixture = vim.fs.abspath('../../tests/fixtures/editors/project')

---The bytes of every file in a folder.
local function files_in(top)
  local files = {}
  for name, kind in vim.fs.dir(top, { depth = 4 }) do
    files[name] = kind == 'file' and vim.fn.readblob(top .. '/' .. name) or nil
  end
  return files
end

local function copy_of_fixture()
  local copy = vim.fn.tempname()
  assert(vim.system({ 'cp', '-R', fixture, copy }):wait().code == 0, 'the copy failed')
  vim.fn.mkdir(copy .. '/.git')
  return copy
end

local folder = copy_of_fixture()

local function assert_files_are(expected)
  local files = files_in(folder)
  assert(vim.deep_equal(files, files_in(expected)), vim.inspect({ files, files_in(expected) }))
end

local function expect_value(what, read, ...)
  return expect(what, function()
    return editor.call(read)
  end, ...)
end

local function expect_list(...)
  return expect_value('the list', function()
    local items = vim.list_extend(vim.fn.getqflist(), vim.fn.getloclist(0))
    return table.concat(
      vim.tbl_map(function(item)
        return ('%s:%d %s'):format(vim.fn.bufname(item.bufnr), item.lnum, item.text)
      end, items),
      '\n'
    )
  end, ...)
end

local function expect_one_tab()
  expect_value('the number of tabs', function()
    return tostring(vim.fn.tabpagenr('$'))
  end, '^1$')
end

editor.start(folder, plugin)
editor.call(function(server)
  local settings = { cuhip = { targets = {}, hip_version = '5.7' } }
  vim.lsp.config('cuhip', { cmd = { server, 'lsp' }, settings = settings })
end, vim.env.CUHIP_TEST_SERVER)

test('the findings of closed files come on request, follow a folder, and go', function()
  editor.command('Cuhip check')
  expect_list('^src/sum%.cu:3 [^\n]*__launch_bounds__')
  assert(vim.uv.fs_rename(folder .. '/src', folder .. '/lib'))
  expect_list('^lib/sum%.cu:3 ', '\nlib/[^\n]*$')
  assert(vim.uv.fs_rename(folder .. '/lib', folder .. '/src'))
  expect_list('^src/sum%.cu:3 ', '\nsrc/[^\n]*$')
  editor.command('Cuhip clear')
  expect_list('^$')
  expect_value('the number of diagnostics', function()
    return tostring(#vim.diagnostic.get())
  end, '^0$')
end)

test('a launch leads to its kernel in another file, and the kernel back', function()
  editor.command('edit src/main.cu')
  expect_value('the status', function()
    return require('cuhip').status()
  end, '.')
  editor.go_to('sum<<<')
  editor.type('<C-]>')
  expect('the buffer', editor.text, '__shfl_down_sync')
  expect_value('the status', function()
    return require('cuhip').status()
  end, '.')
  editor.go_to('sum(')
  editor.type('grr')
  expect_list('src/main%.cu:6 [^\n]*sum<<<1, 32>>>')
  editor.command('cclose')
end)

test('the outline has the kernel', function()
  editor.type('gO')
  expect_list('%[Function%] sum')
  editor.command('lclose | bwipeout sum.cu')
end)

test('a preview that is cancelled changes nothing', function()
  editor.command('Cuhip port single-source')
  expect(
    'the preview',
    editor.text,
    '^The port changes',
    '\n%+%+%+ b/cuhip_include/cuda_runtime%.h'
  )
  expect('the screen', editor.screen, 'a applies +q cancels')
  editor.type('q')
  expect_one_tab()
  editor.call(function()
    vim.cmd('Cuhip port workspace')
    vim.cmd('Cuhip cancel')
  end)
  expect_one_tab()
  assert_files_are(fixture)
end)

test('a preview that an edit has overtaken is not applied', function()
  editor.command('edit CMakeLists.txt')
  editor.command('Cuhip port workspace')
  expect('the preview', editor.text, '\n%+[^\n]*hipFree')
  editor.type('gTGoenable_language(CUDA)<Esc>gta')
  expect('the error', editor.take_errors, 'CMakeLists%.txt has changed')
  expect_one_tab()
  assert_files_are(fixture)
end)

test('the port is that of the command line, unsaved text included', function()
  local expected = copy_of_fixture()
  vim.fn.writefile({ 'enable_language(CUDA)' }, expected .. '/CMakeLists.txt', 'a')
  vim.fn.writefile({ 'cudaEvent_t typed;' }, expected .. '/src/main.cu', 'a')
  local port = { vim.env.CUHIP_TEST_SERVER, 'port', '.', '--write', '--hip-version', '5.7' }
  assert(vim.system(port, { cwd = expected }):wait().code == 0, 'the port failed')

  editor.command('edit include/dos.h | edit include/latin1.h | edit src/main.cu')
  editor.type('GocudaEvent_t typed;<Esc>')
  editor.command('Cuhip port workspace')
  expect('the preview', editor.text, '\n%+hipEvent_t typed;', '\n%+%+%+ b/cuhip_compat%.h')
  editor.type('a')
  editor.expect_notice(
    'Ported %d+ files, %d of them new',
    'Not saved yet: src/main%.cu',
    '1 warning'
  )
  expect_list('^src/sum%.cu:%d+ [^\n]*__launch_bounds__')
  editor.command('cclose')
  expect_one_tab()
  expect('the buffer', editor.text, 'hipFree', 'hipEvent_t typed')
  assert(files_in(folder)['src/main.cu']:find('cudaFree'), 'unsaved changes were written')
  editor.call(function()
    vim.cmd.wall({ mods = { silent = true } })
  end)
  assert_files_are(expected)
end)

test('an open buffer takes the port back in one undo step', function()
  editor.type('u')
  assert(not expect('the buffer', editor.text, 'cudaFree', 'cudaEvent_t typed'):find('hip'), 'half')
end)

editor.finish()
