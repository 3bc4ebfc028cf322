-- Runs at start-up, so it only declares things. The modules load when they are first used.

if vim.g.loaded_cuhip then
  return
end
vim.g.loaded_cuhip = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('cuhip needs Neovim 0.11 or newer', vim.log.levels.ERROR)
  return
end

vim.filetype.add({
  extension = { nvsass = 'nvsass', ptx = 'ptx', amdgcn = 'amdgcn' },
  pattern = {
    -- As C++, a .hip file keeps clangd. Any other rule for the extension wins over this one.
    ['.*%.[hH][iI][pP]'] = { 'cpp', { priority = -10 } },
    -- Every processor's assembly ends in .s, so only the content can say that it is AMD's.
    ['.*%.s'] = function(_, buffer)
      for _, line in ipairs(buffer and vim.api.nvim_buf_get_lines(buffer, 0, 200, false) or {}) do
        if line:find('^%s*%.amdgcn_target') or line:find('^%s*%.amdhsa_kernel') then
          return 'amdgcn'
        end
      end
    end,
  },
})

vim.api.nvim_create_user_command('Cuhip', function(call)
  require('cuhip.commands').run(call.fargs)
end, {
  nargs = '*',
  desc = 'Port CUDA to HIP, and show the assembly of kernels',
  complete = function(lead, line)
    return require('cuhip.commands').complete(lead, line)
  end,
})

local group = vim.api.nvim_create_augroup('cuhip', {})

vim.api.nvim_create_autocmd('BufReadCmd', {
  group = group,
  pattern = 'cuhip://*',
  callback = function(event)
    require('cuhip.assembly').read(event.buf)
  end,
})

vim.api.nvim_create_autocmd('LspAttach', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'cuhip' then
      require('cuhip.hover').colour_fences()
      vim.schedule(require('cuhip.assembly').adopt)
    end
  end,
})

-- Neovim only logs a server that it cannot find.
vim.api.nvim_create_autocmd('FileType', {
  group = group,
  pattern = { 'cuda', 'hip' },
  once = true,
  callback = function()
    require('cuhip.server').warn_if_missing()
  end,
})

vim.lsp.enable('cuhip')
